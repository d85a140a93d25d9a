#!/bin/sh
# Runs a real job and a real review loop in a scratch folder, with a registry and a tmux server of its own, and cleans up.
set -eu
agent=${AGENT:-example}
here=$(cd "$(dirname "$0")" && pwd)
mam=$(dirname "$here")/bin/mam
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
	for word; do case $word in *' '*) printf " '%s'" "$word" ;; *) printf ' %s' "$word" ;; esac; done
	echo
	"$mam" "$@"
}

mkdir "$scratch/project"
cd "$scratch/project"
git init -q .
git -c user.name=demo -c user.email=demo@example.invalid -c commit.gpgsign=false commit -q --no-verify --allow-empty -m 'Begin'

if [ "$agent" = example ]; then
	echo "The agents in this demo are scripted: they have no model and need no account. All else is real."
	echo "To use your own Claude Code: make demo AGENT=claude"
	export MAM_EXAMPLE_HOME="$scratch/agent" PLAY="$here/demo-play.sh"
	job='@say Hello from the scripted agent.'
	task='Write a greeting to hello.txt.
@sh sh "$PLAY"'
else
	echo "This demo uses your own $agent and its account. It will ask whether to trust the scratch folder."
	job='Say in one line what is in this folder.'
	task='Write hello.sh, which greets the name that it is given, or the world.'
fi

show run --agent "$agent" --permissions auto "$job"
show create creator --agent "$agent" --role creator --permissions auto
show create reviewer --agent "$agent" --role reviewer --permissions auto
show loop --task "$task"
show loop diff
show loop land --branch greeting
show job list --tree
printf '\nDone, and the scratch folder is being removed. Next: make install, or docs/tutorial.md\n'
