#!/bin/sh
# install-more-agents.sh DIR: put the agent CLIs that `make e2e-more` drives in DIR, and nowhere else.
# With NEWEST=1 it takes the newest version of each.
set -eu
dir=$1
pins='@xai-official/grok@1.0.41 @google/gemini-cli@0.72.0 @qwen-code/qwen-code@0.24.4 @github/copilot@1.0.102'
pins="$pins @earendil-works/pi-coding-agent@1.11.0"
[ -z "${NEWEST:-}" ] || pins=$(echo "$pins" | sed 's/@[0-9][0-9.]*/@latest/g')

mkdir -p "$dir"
PATH=$dir/node/bin:$PATH
if ! node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 100 + +b < 2219 ? 1 : 0)' 2>/dev/null; then
	command -v micromamba >/dev/null || { echo "qwen and pi need Node 22.19 or later: install it" >&2 && exit 1; }
	micromamba create -y -q -p "$dir/node" -c conda-forge nodejs=22
fi
if [ -n "${NEWEST:-}" ] || [ "$(cat "$dir/pins" 2>/dev/null)" != "$pins" ]; then
	# grok's script would install it in your home.
	# shellcheck disable=SC2086
	npm install --prefix "$dir" --no-audit --no-fund --save-exact --ignore-scripts $pins
	echo "$pins" >"$dir/pins"
	npm list --prefix "$dir"
fi
