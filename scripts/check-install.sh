#!/bin/sh
# Installs into a scratch prefix, and runs a job with nothing of the checkout in reach.
set -eu
scratch=$(mktemp -d /tmp/mam-install.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
make -C "$(dirname "$0")/.." install PREFIX="$scratch/a prefix"
cd "$scratch"
env -i HOME="$scratch" TMUX_TMPDIR="$scratch" MAM_MUX=tmux PATH="$scratch/a prefix/bin:$PATH" \
	mam run --agent example '@say installed' | grep installed
