#!/bin/sh
# install-agents.sh DIR: put the agent CLIs that the end-to-end tests drive in DIR, and nowhere else.
set -eu
dir=$1
npm_pins='@anthropic-ai/claude-code@2.1.358'

[ "$(cat "$dir/pins" 2>/dev/null)" = "$npm_pins" ] && exit 0
"$(dirname "$0")/need.sh" npm
mkdir -p "$dir"
# shellcheck disable=SC2086
npm install --prefix "$dir" --no-audit --no-fund --save-exact $npm_pins
echo "$npm_pins" >"$dir/pins"
