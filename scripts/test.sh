#!/bin/sh
# test.sh [FLAG...]: run every package's tests with the race detector.
set -eu
cd "$(dirname "$0")/.."

# A racing program would sleep for a second as it exits.
export GORACE="atexit_sleep_ms=0 ${GORACE:-}"
# One package more than there are cores, since some only wait for a server's timeout.
run() { go test -race -count=1 -ldflags=-s -p $(($(getconf _NPROCESSORS_ONLN) + 1)) -parallel 6 -timeout 30m "$@"; }

# The scenarios take longest, so they start first.
packages=$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./host/test/scenario ./...)
# Go does not link a test program again that it finds current in the folder of -o, where each name can be only once.
first=$(echo "$packages" | awk -F/ '!seen[$NF]++')
namesakes=$(echo "$packages" | awk -F/ 'seen[$NF]++')

status=0
# shellcheck disable=SC2086
run -o .cache/tests/ "$@" $first || status=$?
# shellcheck disable=SC2086
[ -z "$namesakes" ] || run "$@" $namesakes || status=$?
exit $status
