package cli

import (
	"os/exec"
	"slices"
	"syscall"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
)

// detacher takes a command out of a session that the command is about to end.
type detacher struct {
	out *printer
	// argv runs the command again, and is empty once it has left.
	argv []string
}

func (f *factory) detacher(mam string) detacher {
	d := detacher{out: f.out}
	if !f.detached {
		d.argv = slices.Concat([]string{mam, proc.DetachedCommand}, f.args, []string{"--yes"})
	}
	return d
}

// leaveFirst runs this command again in the background if one of the agents that
// it is about to end has called it: the agent would end the command half way.
func (d detacher) leaveFirst(sessions ...session.Session) (left bool, err error) {
	callers := proc.Ancestors()
	called := func(s session.Session) bool { return slices.Contains(callers, s.Run.Agent) }
	if len(d.argv) == 0 || !slices.ContainsFunc(sessions, called) {
		return false, nil
	}
	cmd := exec.Command(d.argv[0], d.argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return true, err
	}
	d.out.say("This command was called from a session that it ends, so it goes on in the background.")
	return true, d.out.print(struct {
		Detached bool `json:"detached"`
	}{true}, nil)
}
