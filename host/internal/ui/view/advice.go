package view

import (
	"regexp"
	"slices"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/rule/session"
)

var resumeAdvice = regexp.MustCompile("[:;] `mam resume ([^`]+)` reopens it")

// UpToDate takes out of recorded words the advice to resume a session that has been resumed or removed since.
// recorded must not have been shortened yet.
func UpToDate(recorded string, sessions []session.Session) string {
	return resumeAdvice.ReplaceAllStringFunc(recorded, func(advice string) string {
		name := session.Name(resumeAdvice.FindStringSubmatch(advice)[1])
		i := slices.IndexFunc(sessions, func(s session.Session) bool { return s.Name == name })
		switch {
		case i < 0:
			return " (it has since been removed)"
		case sessions[i].AtRest(), launch.Lost(sessions[i]):
			return advice
		}
		return " (it has since been resumed)"
	})
}
