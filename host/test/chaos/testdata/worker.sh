# The agents of the tasks that run on workers. Every fifth task changes one shared file, every seventh first breaks the
# gate, and every eleventh is first refused by its reviewer.
records=$(dirname "$0") task=${MAM_SESSION#step-}
task=${task%%-*}
n=${task#t}
set -- $(sed -n 's/^Step: \([a-z]*\), round \([0-9]*\).*/\1 \2/p' "$REPORT_BOX/brief.md")
case $1 in
review | reconsider | verdict)
	echo "$task $(cat "done/$task")" >>"$records/reviewed"
	if [ $((n % 11)) = 0 ] && ! grep -q fix "done/$task"; then echo '[VERDICT: NOT PASS]'; else echo '[VERDICT: PASS]'; fi
	exit
	;;
esac
mkdir -p done
fixed=$(grep -so fix "done/$task")
[ "$1" = fix ] && fixed=fix
echo "$WHERE $MAM_SESSION $fixed." >"done/$task"
sleep $((2 + n % 4))
case $1 in
implement)
	[ $((n % 7)) = 0 ] && touch red
	[ $((n % 5)) = 0 ] && ! grep -qx "$task" shared && echo "$task" >>shared
	;;
repair) rm -f red ;;
resolve) grep -v '^[<=>]\{7\}' shared >merged && mv merged shared ;;
esac
true
