package loop

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// item matches the sign with which a line begins an entry of a list.
var item = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*([-*+]|\d+[.)])\s+`) })

// Objection returns what a review holds against some work, for a place that has room for its beginning only. Reviewers
// open with what they have checked, and list their findings after that.
func Objection(review string) string {
	lines := slices.DeleteFunc(strings.Split(review, "\n"), func(line string) bool {
		return remark().MatchString(line) || Read(line).Verdict != ""
	})
	lines = lines[max(0, slices.IndexFunc(lines, item().MatchString)):]
	return strings.ReplaceAll(item().ReplaceAllString(strings.Join(lines, "\n"), ""), "**", "")
}
