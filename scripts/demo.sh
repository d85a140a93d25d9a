#!/bin/sh
# Runs a real backlog in .cache/demo, with a registry and a tmux server of its own. The folder stays until the next demo,
# and its `mam` runs any command there.
set -eu
agent=${AGENT:-example}
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$root/.cache/demo
mam=$scratch/mam

end_processes() {
	test -x "$mam" || return 0
	"$mam" task stop --now >/dev/null 2>&1 || true
	socket=$(cat "$scratch/socket")
	tmux -S "$socket" kill-server 2>/dev/null || true
	rm -f "$socket"
	supervisor=$(sed -n 's/.*"pid":\([0-9]*\).*/\1/p' "$scratch/home/state/supervisor.lock" 2>/dev/null) || true
	if [ -n "$supervisor" ] && ps -o args= -p "$supervisor" | grep -qF "$root/bin/mam"; then kill "$supervisor" || true; fi
}
end_processes
rm -rf "$scratch"
mkdir -p "$scratch/project"
# A socket's path must be short, which a checkout's often is not.
mktemp -u /tmp/mam-demo.XXXXXXXX >"$scratch/socket"
cat >"$mam" <<'END'
#!/bin/sh
here=$(cd "$(dirname "$0")" && pwd)
root=${here%/.cache/demo}
export MAM_HOME="$here/home" MAM_MUX=tmux MAM_TMUX_SOCKET="$(cat "$here/socket")" MAM_KEEP_AWAKE=0
export MAM_EXAMPLE_HOME="$here/agent" PLAY="$root/scripts/demo-play.sh"
cd "$here/project" && exec "$root/bin/mam" "$@"
END
chmod +x "$mam"
trap end_processes EXIT
trap 'exit 1' INT TERM HUP

show() {
	printf '\n$ mam'
	for word; do case $word in *' '*) printf " '%s'" "$word" ;; *) printf ' %s' "$word" ;; esac; done
	echo
	"$mam" "$@"
}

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
	awk '{ print } /^  / { print "  @sh sh \"$PLAY\"" }' "$plan" >"$scratch/scripted"
	mv "$scratch/scripted" "$plan"
else
	echo "This demo uses your own $agent and its account. It will ask whether to trust the scratch folder."
fi

show task run ../plan.md --agent "$agent" --reviewer "$agent" --parallel 2 --validate 'sh test.sh' --permissions auto
show task show t1
show task land t1 t2
printf '\n$ git log --format=%%s && sh hello.sh world\n'
git --no-pager log --format=%s
sh hello.sh world
show summary
printf '\nTo open its page in your browser:  .cache/demo/mam web\n'
printf 'That mam takes any command above. Next: make install, or docs/tutorial.md\n'
