package cli

import (
	"os/exec"
	"slices"
	"syscall"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
)

// leaveFirst runs this command again in the background if one of the agents that
// it is about to end has called it: the agent would end the command half way.
func (a *app) leaveFirst(sessions ...session.Session) (left bool, err error) {
	callers := proc.Ancestors()
	if a.detached || !slices.ContainsFunc(sessions, func(s session.Session) bool {
		return slices.Contains(callers, s.Run.Agent)
	}) {
		return false, nil
	}
	cmd := exec.Command(a.Mam, slices.Concat([]string{proc.DetachedCommand}, a.args, []string{"--yes"})...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return true, err
	}
	a.say("This command was called from a session that it ends, so it goes on in the background.")
	return true, a.print(struct {
		Detached bool `json:"detached"`
	}{true}, nil)
}
