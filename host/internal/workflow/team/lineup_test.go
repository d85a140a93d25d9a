package team_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow/team"
	"mam.local/mam/host/test/rig/sim"
)

// picker picks teams in a world's workspace.
type picker struct{ *sim.World }

func (p picker) pick(choice team.Choice) (team.Lineup, error) {
	roster := team.Roster{Registry: p.Registry, Environ: p.Environ}
	return roster.Pick(p.T.Context(), git.Place{Folder: p.Workspace, Workspace: p.Workspace}, choice)
}

func (p picker) refuses(choice team.Choice, why string) {
	p.T.Helper()
	if _, err := p.pick(choice); err == nil || !strings.Contains(err.Error(), why) {
		p.T.Errorf("got the error %v, want %q", err, why)
	}
}

// picks expects the creator, the reviewers and the planner, in that order.
func (p picker) picks(choice team.Choice, want ...session.Name) {
	p.T.Helper()
	lineup, err := p.pick(choice)
	p.Must(err)
	if !slices.Equal(lineup.Team.Members(), want) || lineup.Folder != p.Workspace {
		p.T.Errorf("picked %+v, want %q", lineup, want)
	}
}

func (p picker) makeRepository() {
	p.T.Helper()
	cmd := exec.Command("/bin/sh", "-ec", `git init -q
		git -c user.name=test -c user.email=test@example.invalid commit -q --allow-empty -m first`)
	cmd.Dir, cmd.Env = p.Workspace, p.Environ
	p.Must(cmd.Run())
}

func TestATeamIsPickedByRoleAndWhatIsMissingIsNamed(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		p := picker{w}
		byRole := team.Choice{}
		p.refuses(byRole, "not in a git repository")
		p.makeRepository()
		p.refuses(byRole, "--role creator")
		w.Start("c", sim.Obeys, session.Creator, session.Reviewer)
		p.refuses(byRole, "--role reviewer")
		p.refuses(team.Choice{Team: loop.Team{Reviewers: []session.Name{"c"}}}, "its own work")

		w.Start("a", sim.Obeys, session.Reviewer)
		w.Start("b", sim.Obeys, session.Reviewer)
		p.picks(byRole, "c", "a")
		p.picks(team.Choice{AllReviewers: true}, "c", "a", "b")
		w.Start("p", sim.Obeys, session.Planner)
		p.picks(byRole, "c", "a", "p")

		w.Start("d", sim.Obeys, session.Creator)
		p.refuses(byRole, "--target-agent")
		p.picks(team.Choice{Team: loop.Team{Creator: "d", Reviewers: []session.Name{"b"}}}, "d", "b", "p")
	})
}
