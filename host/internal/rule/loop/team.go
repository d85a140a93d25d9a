package loop

import (
	"errors"
	"fmt"
	"slices"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Team is who does what. There may be no planner.
type Team struct {
	Creator   session.Name   `json:"creator"`
	Planner   session.Name   `json:"planner,omitempty"`
	Reviewers []session.Name `json:"reviewers"`
}

// Members returns every member of the team.
func (t Team) Members() []session.Name {
	names := append([]session.Name{t.Creator}, t.Reviewers...)
	if t.Planner != "" && !slices.Contains(names, t.Planner) {
		names = append(names, t.Planner)
	}
	return names
}

// CheckLocal refuses a member that is no session.
func (t Team) CheckLocal() error {
	for _, name := range t.Members() {
		switch traits := job.RouteTo(name).Traits(); {
		case traits.ByHand:
			return errors.New("a loop's members are agents in panes, and cannot be the person")
		case traits.Relayed:
			return fmt.Errorf("%s cannot be in a loop: the work is frozen and reviewed in checkouts on this machine, "+
				"which a worker cannot see. Run the loop there, or make it a task for `mam task run`", name)
		}
	}
	return nil
}

// WithReviewers returns the team with these reviewers, each once, unless one would review its own work.
func (t Team) WithReviewers(reviewers []session.Name) (Team, error) {
	if slices.Contains(reviewers, t.Creator) {
		return t, fmt.Errorf("%s cannot review its own work: name another reviewer", t.Creator)
	}
	t.Reviewers = slices.Compact(slices.Sorted(slices.Values(reviewers)))
	return t, nil
}
