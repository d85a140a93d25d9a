#!/bin/sh
# What the demo's scripted agents do at each step of its loop.
brief=$REPORT_BOX/brief.md
case $(sed -n 's/^Step: \([a-z]*\),.*/\1/p' "$brief") in
implement) echo 'Helo, world' >hello.txt && echo 'I wrote hello.txt.' ;;
fix) echo 'Hello, world' >hello.txt && echo 'I mended the spelling.' ;;
review)
	if grep -q Hello "$(sed -n 's/^- Checkout: //p' "$brief")/hello.txt"; then
		printf 'The greeting is right.\n[VERDICT: PASS]\n'
	else
		printf 'hello.txt, line 1: "Helo" should be "Hello".\n[VERDICT: NOT PASS]\n'
	fi
	;;
esac
