# Plays each part in the task of adding a function: its name, its expression, and what it makes of 4.
set -eu
name=$1

create() {
	# Double and Half begin at one commit and add their lines at one place, so the second to be merged conflicts.
	if grep -q '^<<<<<<<' NEWS; then
		grep '^Added' NEWS | sort >merged
		mv merged NEWS
		return
	fi
	case $name in Double | Half) echo "Added $name" >>NEWS ;; esac
	# The first try of Negate has no test.
	if test "$name" != Negate || test -f "$name.go"; then
		cat >"${name}_test.go" <<-END
			package sums

			import "testing"

			func Test$name(t *testing.T) {
				if got := $name(4); got != $3 {
					t.Error(got)
				}
			}
		END
	fi
	printf 'package sums\n\nfunc %s(n int) int { return %s }\n' "$name" "$2" >"$name.go"
}

review() {
	if test -f "${name}_test.go" && grep -q "^+func Test$name" "$PWD.diff"; then
		printf '[REMARK] %s has no comment.\n[VERDICT: PASS]\n' "$name"
	else
		printf '%s has no test.\n[VERDICT: NOT PASS]\n' "$name"
	fi
}

case $MAM_SESSION in
*creator*) create "$@" ;;
*) review ;;
esac
