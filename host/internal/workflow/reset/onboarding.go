package reset

import (
	"fmt"
	"strings"

	"mam.local/mam/host/internal/rule/session"
)

// onboarding is the first task of a fresh conversation.
func onboarding(s session.Session) []byte {
	roles := make([]string, len(s.Spec.Roles))
	for i, role := range s.Spec.Roles {
		roles[i] = string(role)
	}
	return fmt.Appendf(nil, `Onboarding after a reset

You are %s, one of a team of coding agents, and your role is: %s.
This conversation is new. Work will come as further jobs like this one.

Read this folder's instructions for agents and its README, if it has them. Change none of the project's files, and
take up no earlier work. Then report this job completed, with one line that says you are ready.
`, s.Name, strings.Join(roles, ", "))
}
