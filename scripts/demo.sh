#!/bin/sh
# Runs a real backlog in a scratch folder, with a registry and a tmux server of its own, and cleans up.
set -eu
agent=${AGENT:-example}
here=$(cd "$(dirname "$0")" && pwd)
mam=$(dirname "$here")/bin/mam
# A socket's path must be short, which TMPDIR often is not.
scratch=$(mktemp -d /tmp/mam-demo.XXXXXX)
export MAM_HOME="$scratch/mam" MAM_MUX=tmux MAM_TMUX_SOCKET="$scratch/tmux" MAM_KEEP_AWAKE=0

clean_up() {
	"$mam" --workspace "$scratch/project" task stop --now >/dev/null 2>&1 || true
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
git symbolic-ref HEAD refs/heads/main
git config user.name demo
git config user.email demo@example.invalid
git config commit.gpgSign false
echo '# Greetings' >README.md
echo 'for script in *.sh; do [ "$script" = test.sh ] || sh "$script" world | grep world || exit 1; done' >test.sh
git add .
git commit -q --no-verify -m 'Begin'

plan=$scratch/plan.md
cat >"$plan" <<'END'
- [ ] Write hello.sh
  It greets the name that it is given. List it in README.md.
- [ ] Write bye.sh
  It says goodbye to the name that it is given. List it in README.md.
- [ ] Write visit.sh (after: Write hello.sh, Write bye.sh)
  It runs the other two.
END
echo "The plan:"
sed 's/^/    /' "$plan"
echo

if [ "$agent" = example ]; then
	echo "The agents in this demo are scripted: they have no model and need no account. All else is real."
	echo "One makes a spelling mistake, one breaks the tests, and two edit the same file at once."
	echo "To use your own Claude Code: make demo AGENT=claude"
	export MAM_EXAMPLE_HOME="$scratch/agent" PLAY="$here/demo-play.sh"
	awk '{ print } /^  / { print "  @sh sh \"$PLAY\"" }' "$plan" >"$scratch/scripted"
	mv "$scratch/scripted" "$plan"
else
	echo "This demo uses your own $agent and its account. It will ask whether to trust the scratch folder."
fi

show task run ../plan.md --agent "$agent" --reviewer "$agent" --parallel 2 --validate 'sh test.sh' --permissions auto
show task show t1
show task land
printf '\n$ git log --format=%%s && sh visit.sh world\n'
git --no-pager log --format=%s
sh visit.sh world
printf '\nDone, and the scratch folder is being removed. Next: make install, or docs/tutorial.md\n'
