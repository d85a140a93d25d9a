# The run's gate. It writes down each tree that it passes, and fails once for each flaky chore.
records=${0%/*}
echo "$PWD" >>"$records/checkouts"
[ -e prepared ] || { echo "$PWD" >>"$records/unprepared" && exit 1; }
for file in flaky/*; do
	[ -e "$file" ] && [ ! -e "$records/flaked-${file#*/}" ] && : >"$records/flaked-${file#*/}" && exit 1
done
if ! sh "$records/rules.sh"; then
	echo "${PWD##*/}" >>"$records/red"
	exit 1
fi
git rev-parse 'HEAD^{tree}' >>"$records/green"
