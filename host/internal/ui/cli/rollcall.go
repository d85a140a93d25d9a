package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/team"
)

// onTeam runs a command on the team in the workspace's file.
func (f *factory) onTeam(s stance, run func(context.Context, *core.Core, team.Team) error) runE {
	return f.connected(s, func(ctx context.Context, c *core.Core, _ []string) error {
		t, err := team.Of(c.Sessions, c.Place)
		if err != nil {
			return err
		}
		return run(ctx, c, t)
	})
}

// rollCall tells how each member of a team stands, after an up or a down.
type rollCall struct {
	out       *printer
	workspace string
	sessions  *launch.Launcher
}

func (f *factory) rollCall(c *core.Core) rollCall {
	return rollCall{out: f.out, workspace: c.Place.Workspace, sessions: c.Sessions}
}

func (r rollCall) print(ctx context.Context, t team.Team, outcomes []team.Outcome) error {
	standings, err := r.sessions.LookAtAll(ctx, r.workspace)
	if err != nil {
		return err
	}
	var sound []launch.Standing
	var members []view.Member
	var failures []error
	rows := [][]string{{"NAME", "AGENT", "PERMISSIONS", "STATE", "OUTCOME"}}
	for _, o := range outcomes {
		m := view.Member{Name: o.Name, Action: o.Action, Differences: o.Differences}
		i := slices.IndexFunc(standings, func(st launch.Standing) bool { return st.Session.Name == o.Name })
		if i >= 0 {
			if o.Err == nil {
				// A dialog may have opened since the agent was seen ready.
				o.Err = standings[i].Unanswered()
			}
			if o.Err == nil {
				sound = append(sound, standings[i])
			}
			m.Session = new(view.OfStanding(standings[i]))
		}
		if o.Err != nil {
			m.Action = ""
			m.Error = o.Err.Error()
			failures = append(failures, naming(o.Name, o.Err))
		}
		r.sayChanges(o)
		members = append(members, m)
		rows = append(rows, memberRow(m, o.Err))
	}
	failures = append(failures, r.out.print(members, func(w io.Writer) { table(w, rows) }))
	advise(r.out, sound)
	sayStrangers(r.out, t, standings)
	return errors.Join(failures...)
}

// naming makes sure that an error says which member it is about.
func naming(name session.Name, err error) error {
	if strings.Contains(err.Error(), string(name)) {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

func memberRow(m view.Member, failure error) []string {
	outcome := strings.ReplaceAll(string(m.Action), "_", " ")
	if _, waiting := errors.AsType[*launch.NotReadyError](failure); waiting {
		outcome = "not ready"
	} else if failure != nil {
		outcome = "failed"
	}
	s := cmp.Or(m.Session, &view.Session{})
	return []string{string(m.Name), s.Agent, string(s.Permissions), string(s.State), outcome}
}

func (r rollCall) sayChanges(o team.Outcome) {
	for _, difference := range o.Differences {
		r.out.warn("%s: %s", o.Name, difference)
	}
	for _, j := range o.Jobs {
		r.out.say("Job %s of %s was open, and is now %s.", j.ID, o.Name, j.Status)
	}
	sayShared(r.out, o.Name, o.Shared)
}

func sayStrangers(out *printer, t team.Team, standings []launch.Standing) {
	var names []string
	for _, st := range standings {
		if s := st.Session; !s.AtRest() && !t.Has(s.Name) {
			names = append(names, string(s.Name))
		}
	}
	if len(names) > 0 {
		out.say("Running here, and not in %s: %s. `mam stop NAME` ends one.", config.WorkspaceFile,
			strings.Join(names, ", "))
	}
}
