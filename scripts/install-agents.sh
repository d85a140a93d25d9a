#!/bin/sh
# install-agents.sh DIR: put the agent CLIs and other programs that the end-to-end tests drive in DIR, and nowhere else.
# With NEWEST=1 it takes the newest version of each agent.
set -eu
dir=$1
npm_pins='@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 opencode-ai@1.19.5'
hermes_pin='hermes-agent==0.19.0'
pytest_pin='pytest==9.2.0'
# Later versions need Dolt.
beads_pin='github.com/steveyegge/beads/cmd/bd@v0.49.6'

mkdir -p "$dir"
if [ -n "${NEWEST:-}" ]; then
	npm_pins=$(echo "$npm_pins" | sed 's/@[0-9][0-9.]*/@latest/g') hermes_pin=${hermes_pin%==*}
	rm -f "$dir/pins" "$dir/hermes/pin"
fi
if [ "$(cat "$dir/pins" 2>/dev/null)" != "$npm_pins" ]; then
	"$(dirname "$0")/need.sh" npm
	# shellcheck disable=SC2086
	npm install --prefix "$dir" --no-audit --no-fund --save-exact $npm_pins
	echo "$npm_pins" >"$dir/pins"
	npm list --prefix "$dir"
fi
if [ "$(cat "$dir/hermes/pin" 2>/dev/null)" != "$hermes_pin" ]; then
	if ! { python3 -m venv --clear "$dir/hermes" && "$dir/hermes/bin/pip" install --quiet "$hermes_pin"; }; then
		echo "cannot install $hermes_pin: it needs Python 3.11 to 3.13 as python3, with venv (Debian: python3-venv)" >&2
		exit 1
	fi
	echo "$hermes_pin" >"$dir/hermes/pin"
	"$dir/hermes/bin/pip" freeze | grep -i '^hermes.agent'
fi
# The agents run a pytest suite with this.
if [ "$(cat "$dir/pytest/pin" 2>/dev/null)" != "$pytest_pin" ]; then
	python3 -m venv --clear "$dir/pytest"
	"$dir/pytest/bin/pip" install --quiet "$pytest_pin"
	echo "$pytest_pin" >"$dir/pytest/pin"
fi
# go install refuses a module that replaces another, so bd is built as a dependency of an empty one.
if [ "$(cat "$dir/beads/pin" 2>/dev/null)" != "$beads_pin" ]; then
	mkdir -p "$dir/beads"
	(
		cd "$dir/beads"
		export CGO_ENABLED=0 GOWORK=off
		rm -f go.mod go.sum
		go mod init pinned
		go mod edit -require "${beads_pin%/cmd/*}@${beads_pin#*@}"
		go build -mod=mod -buildvcs=false -o bd "${beads_pin%@*}"
	)
	echo "$beads_pin" >"$dir/beads/pin"
fi
# The tests have this one folder on their PATH. npm may drop a link that is not its own, so it is made each time.
ln -sf ../../hermes/bin/hermes "$dir/node_modules/.bin/hermes"
