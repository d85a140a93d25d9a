# The creator and the reviewer of every chore: agent.sh NAME TRAIT [WHAT IT COMES AFTER]...
# Any step may be cut short and asked for again, so each can be repeated.
records=${0%/*} name=$1 trait=$2
shift 2
while read -r label step _ round _ loop && [ "$label" != Step: ]; do :; done <"$REPORT_BOX/brief.md"
step=${step%,}

note() { echo "$name $loop $*" >>"$records/steps"; }
add() { grep -qsx "$1" "$2" || echo "$1" >>"$2"; }
cured() { [ -e "$records/cured-$name" ]; }
# Chores that work side by side take the same number, as migrations do. git merges that, and the gate refuses it.
take_number() {
	last=$(for file in numbers/*; do [ "$file" = "numbers/$name" ] || cat "$file"; done | sort -n | tail -n 1)
	echo $((last + 1)) >"numbers/$name"
}

echo "$PWD" >>"$records/checkouts"
for before; do [ -e "done/$before" ] || note "$round" early; done

if [ "$step" = review ]; then
	[ "$trait" = unwanted ] && sleep 60
	if [ -e "sloppy/$name" ]; then
		note "$round" refused
		echo '[VERDICT: NOT PASS]'
	else
		note "$round" passed
		echo '[VERDICT: PASS]'
	fi
	exit
fi

# A chore that was done again on top of its own merge would leave a second line.
[ "$trait" = idle ] || add "$loop" "done/$name"
case $step/$trait in
implement/contested | implement/careless) add "$name" "lists/${name%%-*}" ;;
implement/red | implement/broken) cured || echo red >"red/$name" ;;
implement/sloppy | implement/stubborn) cured || echo sloppy >"sloppy/$name" ;;
implement/flaky) echo flaky >"flaky/$name" ;;
implement/guarded) echo guarded >"guarded/$name" ;;
implement/clashing | repair/clashing) take_number ;;
repair/red) rm -f "red/$name" ;;
fix/sloppy) rm -f "sloppy/$name" ;;
resolve/careless) ;;
*)
	for file in $(grep -l '^<<<<<<<' lists/*); do
		kept=$(grep -v '^[<=>|]\{7\}' "$file") && echo "$kept" >"$file"
	done
	;;
esac
note "$round" "$step"
