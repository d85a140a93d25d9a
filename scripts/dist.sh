#!/bin/sh
# dist.sh VERSION: pack what is in bin/ into dist/, for the system that built it.
set -eu
cd "$(dirname "$0")/.."
system=$(go env GOOS)_$(go env GOARCH)
name=mam_$1_$system
rm -rf dist
mkdir -p "dist/$name/bin"
cp bin/mam bin/mam-report bin/mam-plugin-* bin/mam-example-agent "dist/$name/bin/"
cp -R README.md docs "dist/$name/"
go run -trimpath -ldflags "$LDFLAGS" ./host/cmd/mam-manual share "dist/$name/share"
export COPYFILE_DISABLE=1
tar -C dist -czf "dist/$name.tar.gz" "$name"

# Each plugin has its own version, which only it knows.
MAM_HOME=$PWD/dist/home "dist/$name/bin/mam" plugin list | tail -n +2 >dist/versions
while read -r plugin version _; do
	case $version in [0-9]*) ;; *) echo "The plugin $plugin does not start." >&2 && exit 1 ;; esac
	files=mam-plugin-$plugin
	[ "$plugin" = example ] && files="$files mam-example-agent"
	# shellcheck disable=SC2086
	tar -C bin -czf "dist/mam-plugin-${plugin}_${version}_$system.tar.gz" $files
done <dist/versions
rm -rf "dist/$name" dist/home dist/versions

cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >SHA256SUMS
cat SHA256SUMS
