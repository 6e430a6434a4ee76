#!/bin/sh
# Fills dist/ with an archive for each platform, and their checksums. Run it with make dist.
set -eu
version=${1:?give a version, as in: make dist VERSION=v1.0.0}
shift
case $version in *[!A-Za-z0-9._+-]*)
	echo "the version $version cannot be part of a file's name" >&2
	exit 2
	;;
esac

# The archives name no account of whoever builds them.
case $(tar --version) in
*GNU*) anonymous='--owner=0 --group=0 --numeric-owner' ;;
*) anonymous='--uid 0 --gid 0 --numeric-owner --no-xattrs' ;;
esac
export COPYFILE_DISABLE=1
umask 022

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
trap 'exit 130' INT TERM
mkdir "$stage/dist"
for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=mend-$version-$os-$arch
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$stage/$name/mend" ./cmd/mend
	cp -R README.md docs "$stage/$name"
	tar -C "$stage" $anonymous -czf "$stage/dist/$name.tar.gz" "$name"
done
(cd "$stage/dist" && $(command -v sha256sum || echo shasum -a 256) mend-*.tar.gz >SHA256SUMS)
rm -rf dist
mv "$stage/dist" dist
cat dist/SHA256SUMS
