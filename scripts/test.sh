#!/bin/sh
# test.sh [FLAG...]: run every package's tests. The flags are those of `go test`.
set -eu
cd "$(dirname "$0")/.."

# A racing program would sleep for a second as it exits.
export GORACE="atexit_sleep_ms=0 ${GORACE:-}"
# Go and the tests are short-lived, and spend less on garbage this way. `make lint` does the vetting.
export GOGC=400
run="go test -count=1 -vet=off -ldflags=-s -p $(getconf _NPROCESSORS_ONLN) -parallel 6 -timeout 30m"
tested() { go list -f '{{if or .TestGoFiles .XTestGoFiles}}.{{slice .ImportPath (len .Module.Path)}}{{end}}' "$@"; }

# These have nothing for the race detector to check, for as long as they start no goroutine and hold no lock.
# The scenarios build a racing mam of their own, and come first since they take longest.
serial=
for package in $(tested ./host/test/scenario . ./config ./host/internal/rule/... ./host/internal/edge/git ./plugins/...); do
	grep -qE --exclude='*_test.go' '^[[:space:]]*go |"sync' "$package"/*.go || serial="$serial $package"
done
# The detector would slow thousands of starts of git, for one goroutine that only reads the registry.
serial="$serial ./host/internal/workflow/review"
# It would see only the browser's driver. A test there builds a racing mam, as the scenarios do.
serial="$serial ./host/test/browser"
others=$(printf '%s\n' $serial $(tested ./...) | sort | uniq -u)
# Go does not link a test program again that it finds current in the folder of -o, where each name can be only once.
racing=$(echo "$others" | awk -F/ '!seen[$NF]++')
namesakes=$(echo "$others" | awk -F/ 'seen[$NF]++')

status=0
$run -o .cache/tests/ "$@" $serial &
trap 'kill $! 2>/dev/null; exit 130' INT TERM
$run -race -o .cache/tests-race/ "$@" $racing || status=$?
[ -z "$namesakes" ] || $run -race "$@" $namesakes || status=$?
wait $! || status=$?
exit $status
