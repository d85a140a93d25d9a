package team

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
)

// Roster finds a loop's team and its checkout among a workspace's sessions.
type Roster struct {
	Registry *registry.Registry
	// Environ is what git gets.
	Environ []string
}

// Choice names the members that the caller chose. The others are picked by role.
type Choice struct {
	loop.Team
	AllReviewers bool
}

// Lineup is a team for a loop.
type Lineup struct {
	Team loop.Team
	// Folder is the creator's.
	Folder   string
	Warnings []string
}

// Pick completes the team of a loop that is started at a place.
func (r Roster) Pick(ctx context.Context, place git.Place, choice Choice) (Lineup, error) {
	if err := choice.CheckLocal(); err != nil {
		return Lineup{}, err
	}
	// Starting the sessions that are missing would not help outside a repository, so that is said first.
	if _, err := git.Open(ctx, place.Checkout(), r.Environ); err != nil {
		return Lineup{}, err
	}
	sessions, err := r.Registry.Sessions(ctx, place.Workspace)
	if err != nil {
		return Lineup{}, err
	}
	team, err := choice.complete(r.candidates(ctx, sessions), place.Folder)
	if err != nil {
		return Lineup{}, err
	}
	creator, err := r.Registry.SessionNamed(ctx, place.Workspace, team.Creator)
	if err != nil {
		return Lineup{}, err
	}
	lineup := Lineup{Team: team, Folder: creator.Spec.Folder}
	for _, s := range sessions {
		if slices.Contains(team.Members(), s.Name) && !s.Spec.Permissions.Unattended() {
			lineup.Warnings = append(lineup.Warnings, fmt.Sprintf("%s would stop to ask permission, "+
				"and the loop would wait for you: create it with --permissions auto to leave it unattended", s.Name))
		}
	}
	return lineup, nil
}

// Desk returns a reviewer's own folder, the only one in which its sandbox is sure to let it write.
func (r Roster) Desk(ctx context.Context, l loop.Loop, reviewer session.Name) (string, error) {
	s, err := r.Registry.SessionNamed(ctx, l.Workspace, reviewer)
	return s.Spec.Folder, err
}

// candidates returns the sessions that can be picked by role. One that a reset has stopped is among
// them, so that its fence refuses the loop, which would otherwise begin with another team.
func (r Roster) candidates(ctx context.Context, sessions []session.Session) []session.Session {
	return slices.DeleteFunc(slices.Clone(sessions), func(s session.Session) bool {
		fence := registry.SessionFence(s.Workspace, s.Name)
		return s.Status != session.Running && r.Registry.Unfenced(ctx, fence) == nil
	})
}

func (c Choice) complete(sessions []session.Session, folder string) (loop.Team, error) {
	team := c.Team
	having := func(role session.Role, fits func(session.Session) bool) (names []session.Name) {
		for _, s := range sessions {
			if slices.Contains(s.Spec.Roles, role) && fits(s) {
				names = append(names, s.Name)
			}
		}
		return names
	}
	notCreator := func(s session.Session) bool { return s.Name != team.Creator }
	if team.Creator == "" {
		creators := having(session.Creator, func(s session.Session) bool { return s.Spec.Folder == folder })
		if len(creators) == 0 {
			creators = having(session.Creator, func(session.Session) bool { return true })
		}
		if len(creators) != 1 {
			return team, noChoice(session.Creator, creators)
		}
		team.Creator = creators[0]
	}
	if planners := having(session.Planner, notCreator); team.Planner == "" && len(planners) > 0 {
		team.Planner = planners[0]
	}
	reviewers, byRole := team.Reviewers, having(session.Reviewer, notCreator)
	switch {
	case c.AllReviewers:
		reviewers = slices.Concat(reviewers, byRole)
	case len(reviewers) == 0:
		reviewers = byRole[:min(1, len(byRole))]
	}
	if len(reviewers) == 0 {
		return team, noChoice(session.Reviewer, nil)
	}
	return team.WithReviewers(reviewers)
}

func noChoice(role session.Role, candidates []session.Name) error {
	if len(candidates) == 0 {
		return fmt.Errorf("no running session here can be the %s: "+
			"start one with `mam create --agent NAME --role %[1]s --permissions auto`, "+
			"or reopen one with `mam resume NAME`", role)
	}
	return fmt.Errorf("several sessions could be the %s, %s: name one as the creator (--target-agent)",
		role, strings.Trim(fmt.Sprint(candidates), "[]"))
}
