#!/bin/sh
# Walks through Mend's main job in a scratch directory, which it then deletes. Run it with make demo.
# After the program's path, arguments like MEND_SERVER=... name a server that runs already, as make cluster does.
set -eu

if [ -z "${MEND_DEMO_DIR:-}" ]; then
	program=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
	shift
	scratch=$(mktemp -d "${TMPDIR:-/tmp}/mend-demo.XXXXXX")
	trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
	trap 'exit 130' INT TERM
	mkdir "$scratch/home" "$scratch/bin"
	ln -s "$program" "$scratch/bin/mend"
	# With none of your environment, the demo cannot find your settings, keys or agent.
	env -i MEND_DEMO_DIR="$scratch" HOME="$scratch/home" PATH="$scratch/bin:$PATH" TMPDIR="${TMPDIR:-/tmp}" \
		TERM="${TERM:-dumb}" USER=demo GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat "$@" sh "$0"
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
cat >bin/coder <<'CODER'
#!/bin/sh
# It reads the specification as an agent without a shell would, through mend mcp, and writes down the rule that it finds.
set -e
pipes=$(mktemp -d "$MEND_DEMO_DIR/pipes.XXXXXX")
mkfifo "$pipes/in" "$pipes/out"
mend mcp <"$pipes/in" >"$pipes/out" &
exec 3>"$pipes/in" 4<"$pipes/out"
ask() {
	printf '{"jsonrpc":"2.0","id":%s,"method":"%s","params":%s}\n' "$@" >&3
	read -r answer <&4
}
ask 1 initialize '{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"coder","version":"1"}}'
echo '{"jsonrpc":"2.0","method":"notifications/initialized"}' >&3
ask 2 tools/call '{"name":"read","arguments":{"path":"home/spec/refunds.md"}}'
exec 3>&-
wait
days=$(printf '%s\n' "$answer" | sed 's/.*within \([0-9]*\) days.*/\1/')
echo "REFUND_DAYS = $days" >refunds.py
git add refunds.py
git commit -m "Allow refunds for $days days"
CODER
chmod +x bin/agent bin/coder
mkdir spec
printf '# Refunds\n\nAn order can be refunded within 14 days.\n' >spec/refunds.md
printf '# Shipping\n\nOrders ship on weekdays.\n' >spec/shipping.md

if [ -z "${MEND_SERVER:-}" ]; then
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
fi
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

if [ -d data ]; then
	say 'On the server, the folder is a plain Git repository.'
	run git -C data/store/acme/folders/fixtures.git log --stat
fi

say 'Share a specification. Another stand-in for an agent reads it, and commits in your checkout.'
run mend folder push spec ./spec --create
run mend project select api --folder spec
run mend session run api --worktree api -- coder

say 'The specification turns out to be wrong, and you correct it.'
printf '# Refunds\n\nAn order can be refunded within 30 days.\n' >spec/refunds.md
run mend folder push spec ./spec

say 'Later someone wonders about a line of the code. Why does it say that?'
cd api
run cat refunds.py
run mend why refunds.py:1
# The last line of the answer is the command that shows the correction.
# shellcheck disable=SC2046
run $(mend why refunds.py:1 | tail -n 1)

[ -n "${MEND_SERVER:-}" ] || say 'That is all. The scratch directory goes now; make install gives you the real thing.'
