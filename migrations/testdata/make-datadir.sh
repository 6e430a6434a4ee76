#!/bin/sh
# Makes a data directory that holds one of everything: make-datadir.sh MEND OUT.tar.gz
#
# Beside data/, the archive has the throwaway keys of its accounts in keys/. An archive that is checked in is
# never made again, because later versions must open it as it is. Add another beside it.
#
# It needs bubblewrap and OpenSSH's sshd. The sandbox has its own paths, host name and network, so that nothing
# of the machine is recorded.
set -eu

if [ "$0" != /scratch/make.sh ]; then
	scratch=$(mktemp -d)
	trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
	mkdir "$scratch/bin" "$scratch/etc"
	cp "$1" "$scratch/bin/mend"
	cp "$0" "$scratch/make.sh"
	echo 'git:x:1000:1000::/scratch:/bin/sh' >"$scratch/etc/passwd"
	bwrap --unshare-all --die-with-parent --uid 1000 --gid 1000 --hostname example --dev /dev --proc /proc --tmpfs /tmp \
		--ro-bind /usr /usr --ro-bind /bin /bin --ro-bind /lib /lib --ro-bind-try /lib64 /lib64 \
		--ro-bind "$scratch/etc" /etc --bind "$scratch" /scratch --chdir /scratch \
		--clearenv --setenv PATH /scratch/bin:/usr/bin:/bin sh /scratch/make.sh
	tar -C "$scratch" --owner=0 --group=0 --numeric-owner --sort=name --exclude=data/archives --exclude=data/admin.sock -czf "$2" data keys
	exit
fi

export HOME=/scratch/home MEND_DATA=/scratch/data MEND_TENANCY=multi MEND_SOURCE_ALLOWED_HOSTS=127.0.0.1:2200
mkdir home keys docs old secret lib
for name in ada bob carol ci gus; do ssh-keygen -q -t ed25519 -N '' -C "fake-$name" -f "keys/$name"; done
as() { export MEND_SERVER="$2@127.0.0.1:2222" MEND_IDENTITY="/scratch/keys/$1"; }

mend serve --org acme --owner ada --owner-key keys/ada.pub 2>server.log &
server=$!
until grep -qs '"msg":"listening"' server.log; do
	kill -0 "$server"
	sleep 0.1
done
MEND_HOST_KEY=$(ssh-keygen -lf data/keys/ssh_host_ed25519_key | cut -d' ' -f2)
export MEND_HOST_KEY
echo "$MEND_HOST_KEY" >keys/host.fingerprint

as ada acme
mend member add bob --key keys/bob.pub
mend member add carol --key keys/carol.pub
mend member rm carol --yes
mend invite --role owner >keys/invite.url
mend admin login-link ada >keys/login.url

echo first >docs/guide.md
mend folder push docs docs --create
echo second >docs/guide.md
printf '#!/bin/sh\n' >docs/run.sh
chmod +x docs/run.sh
mend folder push docs docs
mend folder describe docs 'The team guide'
mend key add keys/ci.pub --push-only docs
echo retired >old/old.txt
mend folder push old old --create
echo fake-secret >secret/secret.txt
mend folder push secret secret --create

echo library >lib/README
git -C lib init -q -b main
git -C lib add README
git -C lib -c user.name=Ada -c user.email=ada@example.com commit -q -m 'Start the library'
echo fake-token | mend git-access token git.example.com --user ada
mend git-access key >keys/git-access.pub
ssh-keygen -q -t ed25519 -N '' -f upstream_key
/usr/sbin/sshd -D -e -f /dev/null -h /scratch/upstream_key -o ListenAddress=127.0.0.1:2200 -o StrictModes=no \
	-o AuthorizedKeysFile=/scratch/keys/git-access.pub -o PidFile=/scratch/sshd.pid &
upstream=$!
until [ -s sshd.pid ]; do
	kill -0 "$upstream"
	sleep 0.1
done
mend reference add ssh://git@127.0.0.1:2200/scratch/lib
kill "$upstream"

mend project create api
mend project select api --folder docs --as guide --write
mend project select api --folder old
mend project select api --folder secret
mend project select api --reference lib
mend session run api --mounts none -- sh -c 'echo "$MEND_SNAPSHOT" >/scratch/keys/snapshot.id; exit 3' || [ $? = 3 ]
mend project deselect api --folder old
mend project deselect api --folder secret
mend folder rm old
mend folder rm secret
mend folder purge secret --yes
as bob acme
mend project create web --repo https://git.example.com/web.git
mend session plan api >/dev/null

as ada acme
link=$(mend org create globex)
unset MEND_SERVER MEND_IDENTITY
HOME=/scratch/gus mend join "$link" --name gus --identity keys/gus
as gus globex
echo theirs >old/old.txt
mend folder push docs old --create

kill "$server"
wait "$server"
