#!/bin/sh
# What the demo's scripted agents do at each step of each task.
step=$(sed -n 's/^Step: \([a-z]*\),.*/\1/p' "$REPORT_BOX/brief.md")
write() { echo "$2" >"$1" && echo "I wrote $1."; }
if [ "$step" = implement ] && grep -q '^### What is merged' "$REPORT_BOX/brief.md"; then step=rework; fi
case ${MAM_SESSION%%-*}:$step in
t1:implement) write hello.sh 'echo "Helo, $1"' && echo '- hello.sh' >>README.md ;;
t1:fix) write hello.sh 'echo "Hello, $1"' ;;
t2:implement) write bye.sh 'echo Goodbye' && echo '- bye.sh' >>README.md ;;
t2:repair) write bye.sh 'echo "Goodbye, $1"' ;;
t3:implement) write visit.sh 'sh hello.sh "$1" && sh bye.sh "$1"' ;;
*:rework) echo "# A scripted agent cannot read what you asked for." >>"${MAM_SESSION%%-*}.txt" ;;
*:resolve) write README.md "$(grep -v '^[<=>|]' README.md)" ;;
*:review)
	if grep -qs Helo hello.sh; then
		printf 'hello.sh, line 1: "Helo" should be "Hello".\n[VERDICT: NOT PASS]\n'
	else
		printf 'It does what was asked.\n[REMARK] It says nothing useful without a name.\n[VERDICT: PASS]\n'
	fi
	;;
esac
