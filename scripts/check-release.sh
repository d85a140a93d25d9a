#!/bin/sh
# Runs a trial, a job and a plugin upgrade outside the checkout: with the archives in dist/, and with a fresh clone's `make install`.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d /tmp/mam-release.XXXXXX)
clean_up() {
	for socket in "$scratch"/*/tmux; do tmux -S "$socket" kill-server 2>/dev/null || true; done
	rm -rf "$scratch"
}
trap clean_up EXIT

cd "$checkout/dist"
if command -v sha256sum >/dev/null; then sha256sum -c SHA256SUMS; else shasum -a 256 -c SHA256SUMS; fi
plugin=$(echo mam-plugin-example_*.tar.gz)
sum=$(sed -n "s/  $plugin\$//p" SHA256SUMS)

# try NAME BIN: use the mam in BIN as a new user would, with a home of its own.
try() {
	home=$scratch/$1 bin=$2
	mkdir "$home"
	cd "$home"
	mam() { env -i HOME="$home" MAM_KEEP_AWAKE=0 MAM_MUX=tmux MAM_TMUX_SOCKET="$home/tmux" PATH="$PATH" "$bin/mam" "$@"; }
	test -x "$bin/mam-report"
	mam version | grep -v '^mam dev$'
	mam doctor --try
	mam run --agent example '@say as shipped' | grep 'as shipped'
	mam create one --agent example
	job=$(mam job submit --to one --prompt '@until go')
	mam plugin upgrade example "$checkout/dist/$plugin" --sha256 "$sum" --yes
	mam plugin list --json | grep -F "\"$home/"
	touch go
	mam job wait "$job"
	mam run --agent example '@say upgraded' | grep upgraded
	mam stop one
}

echo "== From the archive"
mkdir "$scratch/an archive"
tar -C "$scratch/an archive" --strip-components 1 -xzf mam_*.tar.gz
for file in share/man/man1/mam.1 share/man/man1/mam-job-submit.1 share/bash-completion/completions/mam share/zsh/site-functions/_mam; do
	test -s "$scratch/an archive/$file"
done
try archive "$scratch/an archive/bin"

echo "== From a fresh clone"
git clone -q "$checkout" "$scratch/clone"
make -C "$scratch/clone" install PREFIX="$scratch/a prefix"
rm -rf "$scratch/clone"
try installed "$scratch/a prefix/bin"
