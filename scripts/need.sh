#!/bin/sh
# need.sh COMMAND [PACKAGE]: install PACKAGE with the system's package manager, unless COMMAND is there.
set -eu
command=$1 package=${2:-$1}
# Servers are installed where only root has them on PATH.
PATH=$PATH:/usr/sbin:/usr/local/sbin:/opt/homebrew/sbin
command -v "$command" >/dev/null && exit 0

has() { command -v "$1" >/dev/null; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

echo "$command is missing, so $package is being installed." >&2
if has brew; then brew install "$package"
elif has apt-get; then as_root apt-get update -qq && as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$package"
elif has dnf; then as_root dnf install -y "$package"
elif has pacman; then as_root pacman -S --noconfirm "$package"
elif has zypper; then as_root zypper install -y "$package"
elif has apk; then as_root apk add "$package"
else
	echo "No known package manager is here. Install $package, and run this again." >&2
	exit 1
fi
