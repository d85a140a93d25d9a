package git

import (
	"slices"
	"strings"
)

// aiming are the variables by which git tells a hook or an alias which checkout it is in.
var aiming = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}

// Unaimed returns a caller's environment for programs in other checkouts, whose git would
// otherwise act on the caller's.
func Unaimed(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(aiming, name)
	})
}
