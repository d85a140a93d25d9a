package git

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// The least version of git that mam works with: the first to have `rev-parse --path-format`.
const leastMajor, leastMinor = 2, 31

// Version returns that of the git on a caller's PATH. The error says when it is missing or too old.
func Version(ctx context.Context, environ []string) (string, error) {
	line, err := Repo{Dir: "/", Environ: environ}.git().line(ctx, "version")
	if err != nil {
		return "", err
	}
	version := strings.TrimPrefix(line, "git version ")
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return "", fmt.Errorf("`git version` printed %q, which is no version", line)
	}
	if cmp.Or(major-leastMajor, minor-leastMinor) < 0 {
		const tooOld = "git %s is too old for worktrees and loops: install %d.%d or later, and put it first on PATH"
		return version, fmt.Errorf(tooOld, version, leastMajor, leastMinor)
	}
	return version, nil
}
