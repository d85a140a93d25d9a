#!/bin/sh
# Stands for git, and kills the mam that called it at moments too brief to hit by chance.
# A trap is set while its file exists, and springs once.
records=${0%/*/*}
{ read -r git && read -r mam; } <"$records/programs"

# A caller that has died already leaves some other process as the parent.
called_by_mam() { case $(ps -ww -o args= -p $PPID) in "$mam "*) ;; *) false ;; esac; }
springs() {
	[ -e "$records/traps/$1" ] && called_by_mam && rm "$records/traps/$1" 2>/dev/null && echo "$1" >>"$records/sprung"
}
strike() { kill -9 $PPID; }
before() { springs "$1" && strike && exit 1; }

case " $* " in
*" update-ref "*" mam: merge "*)
	# A move meets one trap at most, since a second could undo what the first has set up.
	for word; do to=$from from=$word; done
	mkdir "$records/tried-$to" 2>/dev/null || exec "$git" "$@"
	before before-the-move
	if springs with-the-move-still-to-come; then
		strike
		sleep 1.5
	elif springs with-the-branch-locked; then
		echo "$to" >"$("$git" rev-parse --git-path refs/heads/mam/next).lock"
		strike
		exit 1
	fi
	after=after-the-move
	;;
*" update-ref "*" mam: take in "* | *" update-ref "*" mam: start from "*) after=after-taking-the-base ;;
*" update-ref "*" refs/mam/"*"/on-"*) after=after-pinning-returned-work ;;
*" update-ref "*" refs/mam/"*)
	before before-pinning-work
	after=after-pinning-work
	;;
*" read-tree "*" -u "* | *" checkout-index "*) after=in-a-reset ;;
*" commit-tree "*)
	# The merge queue has decided on a regretted chore, which waits here for the user to cancel it.
	message=$(cat)
	case $message in *Mam-Task:*)
		regret=$records/regrets/${message%%[[:space:]]*}
		[ -e "$regret" ] && echo now >"$regret"
		while [ -e "$regret" ]; do sleep 0.05; done
		;;
	esac
	printf '%s\n' "$message" | "$git" "$@"
	exit
	;;
*) exec "$git" "$@" ;;
esac
"$git" "$@" || exit
springs $after && strike
exit 0
