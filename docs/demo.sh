#!/bin/sh
# Walks through Mend's main job in a scratch directory, which it then deletes. Run it with make demo.
set -eu

if [ -z "${MEND_DEMO_DIR:-}" ]; then
	program=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
	scratch=$(mktemp -d "${TMPDIR:-/tmp}/mend-demo.XXXXXX")
	trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
	trap 'exit 130' INT TERM
	mkdir "$scratch/home" "$scratch/bin"
	ln -s "$program" "$scratch/bin/mend"
	# With none of your environment, the demo cannot find your settings, keys or agent.
	env -i MEND_DEMO_DIR="$scratch" HOME="$scratch/home" PATH="$scratch/bin:$PATH" TMPDIR="${TMPDIR:-/tmp}" \
		TERM="${TERM:-dumb}" USER=demo GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat sh "$0"
	exit
fi

cd "$MEND_DEMO_DIR"
export MEND_DATA="$PWD/data"

say() { printf '\n# %s\n' "$*"; }
run() {
	printf '\n$ %s\n' "$*"
	"$@"
}

mkdir -p test/fixtures/orders test/fixtures/node_modules/left-pad
printf 'id,name\n1,Acme\n2,Initech\n' >test/fixtures/customers.csv
printf '{"id": 1001, "customer": 1, "total": "42.00"}\n' >test/fixtures/orders/1001.json
printf 'module.exports = {}\n' >test/fixtures/node_modules/left-pad/index.js
git config --global user.name Demo
git config --global user.email demo@example.com
git -c init.defaultBranch=main init -q api
printf '# api\n' >api/README.md
git -C api add README.md
git -C api commit -q -m 'Start the API'
cat >bin/agent <<'AGENT'
#!/bin/sh
set -e
echo "I am in $PWD, on branch $(git branch --show-current). Beside it I find:"
find "$MEND_WORKSPACE/home/fixtures/" -type f | sort
printf '\nMy instructions say:\n'
cat "$MEND_WORKSPACE/harness-home/.claude/CLAUDE.md"
AGENT
chmod +x bin/agent

say 'Start a server on free ports. Its first start makes you the owner, and signs you in.'
printf '\n$ mend serve --ssh 127.0.0.1:0 --http 127.0.0.1:0 --org acme &\n'
mend serve --ssh 127.0.0.1:0 --http 127.0.0.1:0 --org acme 2>server.log &
server=$!
trap 'kill "$server" 2>/dev/null && wait "$server"' EXIT
trap 'exit 130' INT TERM
until grep -qs '"msg":"listening"' server.log; do
	if ! kill -0 "$server" 2>/dev/null; then
		cat server.log >&2
		exit 1
	fi
	sleep 0.1
done
run mend whoami

say 'Keep a directory in a folder. A second push sends only what changed.'
run mend folder create fixtures
run mend folder push fixtures ./test/fixtures
printf '3,Globex\n' >>test/fixtures/customers.csv
run mend folder push fixtures ./test/fixtures

say "Give the folder to a project's sessions."
run mend project create api --repo "$PWD/api"
run mend project select api --folder fixtures

say 'Start an agent. This one is a shell script; claude or codex would go in its place.'
run mend session run api -- agent
run mend session list

say 'On the server, the folder is a plain Git repository.'
run git -C data/store/acme/folders/fixtures.git log --stat

say 'That is all. The scratch directory goes now; make install gives you the real thing.'
