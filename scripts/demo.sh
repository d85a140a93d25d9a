#!/bin/sh
# Runs one real job in a scratch folder, with a registry and a tmux server of its own, and cleans up.
set -eu
agent=${AGENT:-example}
mam=$(cd "$(dirname "$0")/../bin" && pwd)/mam
# A socket's path must be short, which TMPDIR often is not.
scratch=$(mktemp -d /tmp/mam-demo.XXXXXX)
export MAM_HOME="$scratch/mam" MAM_MUX=tmux MAM_TMUX_SOCKET="$scratch/tmux"

clean_up() {
	tmux -S "$MAM_TMUX_SOCKET" kill-server 2>/dev/null || true
	supervisor=$(sed -n 's/.*"pid":\([0-9]*\).*/\1/p' "$MAM_HOME/state/supervisor.lock" 2>/dev/null) || true
	if [ -n "$supervisor" ] && ps -o args= -p "$supervisor" | grep -qF "$mam"; then kill "$supervisor" || true; fi
	cd /
	rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 1' INT TERM HUP

show() {
	printf '\n$ mam'
	for word; do case $word in *' '*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac; done
	echo
	"$mam" "$@"
}

if [ "$agent" = example ]; then
	echo "The agent in this demo is scripted: it has no model and needs no account. All else is real."
	echo "To use your own Claude Code: make demo AGENT=claude"
	export MAM_EXAMPLE_HOME="$scratch/agent"
	task='@sh echo Hello from the scripted agent | tee hello.txt'
else
	echo "This demo uses your own $agent and its account. It will ask whether to trust the scratch folder."
	task='Write a one-line greeting to hello.txt, and say what you wrote.'
fi

mkdir "$scratch/project"
cd "$scratch/project"
show run --agent "$agent" --permissions auto "$task"
show job list
show status
printf '\nDone, and the scratch folder is being removed. Next: make install\n'
