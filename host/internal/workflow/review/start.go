package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
)

// Request is a loop to start.
type Request struct {
	Place git.Place
	Task  []byte
	// Team names the members that the caller chose. The others are picked by role.
	Team         loop.Team
	AllReviewers bool
	Plan         bool
	PlanTalk     int
	MaxRounds    int
	// Base is a revision, by default HEAD.
	Base  string
	Terms job.Terms
	Gate  job.Check
	Setup git.Setup
}

// Start checks all that can be checked before a token is spent, and registers the loop. It returns warnings too.
func (d Driver) Start(ctx context.Context, req Request) (loop.Loop, []string, error) {
	if len(req.Task) > loop.MaxTask {
		return loop.Loop{}, nil, fmt.Errorf("the task is over the limit of %d MiB: put the material in a file, "+
			"and name the file in the task", loop.MaxTask>>20)
	}
	if err := job.CheckPrompt(req.Task); err != nil {
		return loop.Loop{}, nil, err
	}
	if err := allLocal(req.Team); err != nil {
		return loop.Loop{}, nil, err
	}
	if _, err := git.Open(ctx, req.Place.Checkout(), d.Environ); err != nil {
		return loop.Loop{}, nil, err
	}
	sessions, err := d.Registry.Sessions(ctx, req.Place.Workspace)
	if err != nil {
		return loop.Loop{}, nil, err
	}
	team, err := pickTeam(d.candidates(ctx, sessions), req)
	if err != nil {
		return loop.Loop{}, nil, err
	}
	now := time.Now().UTC()
	l := loop.Loop{
		ID: loop.NewID(now), Workspace: req.Place.Workspace, Title: job.TitleOf(req.Task), Team: team,
		Plan: req.Plan || req.PlanTalk > 0, TalksLeft: req.PlanTalk, MaxRounds: req.MaxRounds,
		Terms: req.Terms, Gate: req.Gate, Setup: loop.Setup(req.Setup), Created: now,
	}
	l.Terms.Origin = proc.Here(d.Environ)
	if home := req.Place.Home(); home != l.Workspace {
		l.Home = home
	}
	l.Parent, err = d.CallersJob(ctx)
	if err != nil {
		return loop.Loop{}, nil, err
	}
	warnings, err := d.locate(ctx, &l, req.Base)
	if err != nil {
		return loop.Loop{}, nil, err
	}
	for _, s := range sessions {
		if slices.Contains(l.Sessions(), s.Name) && !s.Spec.Permissions.Unattended() {
			warnings = append(warnings, fmt.Sprintf("%s would stop to ask permission, "+
				"and the loop would wait for you: create it with --permissions auto to leave it unattended", s.Name))
		}
	}
	l.Begin()
	err = d.Registry.Update(ctx, func(tx *registry.Tx) error {
		if err := admit(ctx, tx, l); err != nil {
			return err
		}
		return tx.AddLoop(ctx, &l, req.Task)
	})
	return l, warnings, err
}

// locate finds the creator's checkout and the base, and makes sure that the work there can be frozen.
func (d Driver) locate(ctx context.Context, l *loop.Loop, base string) (warnings []string, err error) {
	creator, err := d.Registry.SessionNamed(ctx, l.Workspace, l.Team.Creator)
	if err != nil {
		return nil, err
	}
	repo, err := git.Open(ctx, creator.Spec.Folder, d.Environ)
	if err != nil {
		return nil, err
	}
	l.Checkout = repo.Dir
	if l.Gate.Command != "" {
		l.Gate.Folder = creator.Spec.Folder
	}
	if l.Plan && l.Team.Planner == "" {
		warnings = append(warnings, "no other running session has the role planner, so "+string(creator.Name)+
			" writes the plan itself, with no one to challenge it")
	}
	if l.Team.Planner == "" || l.Team.Planner == l.Team.Creator {
		l.TalksLeft = 0
	}
	dirty, err := anchor(ctx, repo, l, base)
	if dirty && base == "" {
		warnings = append(warnings, repo.Dir+" has uncommitted changes or untracked files, "+
			"which will be reviewed and landed with the work: see `git status`")
	}
	return warnings, err
}

// anchor records how the checkout stands, and reports whether it has changes.
func anchor(ctx context.Context, repo git.Repo, l *loop.Loop, base string) (dirty bool, err error) {
	repo.From, err = repo.Anchor(ctx, ownFiles())
	if err != nil {
		return false, err
	}
	head := git.Hash(repo.From.Head)
	found, err := repo.Tree(ctx)
	if err != nil {
		return false, err
	}
	committed, err := repo.TreeOf(ctx, head)
	l.Start = loop.Anchor(repo.From)
	if err != nil || base == "" {
		l.Base, l.Found = string(head), string(found)
		return found != committed, err
	}
	against, err := repo.Resolve(ctx, base)
	if err != nil {
		return false, err
	}
	fork, err := repo.Fork(ctx, against, head)
	l.Against, l.Base = string(against), string(fork)
	if fork == head {
		l.Found = string(found)
	}
	return found != committed, err
}

// admit checks, in the transaction that sets a loop running, that its checkout is free and its sessions can take jobs.
func admit(ctx context.Context, tx *registry.Tx, l loop.Loop) error {
	if err := allLocal(l.Team); err != nil {
		return err
	}
	others, err := tx.OpenLoops(ctx, l.Workspace)
	if err != nil {
		return err
	}
	for _, other := range others {
		if other.ID != l.ID && other.Checkout == l.Checkout {
			return fmt.Errorf("%s is %s in %s: see it to its end, cancel it (`mam loop cancel %[1]s`), or name "+
				"another creator that has a checkout to itself (--target-agent)", other.ID, other.Status, l.Checkout)
		}
	}
	for _, name := range l.Sessions() {
		req := dispatch.Request{Workspace: l.Workspace, To: name}
		// A planner that only stands by may be the agent that starts the loop.
		if name != l.Team.Planner || l.Plan {
			req.Parent = l.Parent
		}
		if err := dispatch.Admissible(ctx, tx, req); err != nil {
			return err
		}
	}
	return nil
}

// candidates returns the sessions that can be picked by role. One that a reset has stopped is among
// them, so that its fence refuses the loop, which would otherwise begin with another team.
func (d Driver) candidates(ctx context.Context, sessions []session.Session) []session.Session {
	return slices.DeleteFunc(slices.Clone(sessions), func(s session.Session) bool {
		return s.Status != session.Running &&
			d.Registry.Unfenced(ctx, registry.SessionFence(s.Workspace, s.Name)) == nil
	})
}

func allLocal(team loop.Team) error {
	for _, name := range (loop.Loop{Team: team}).Sessions() {
		switch job.RouteOf(name) {
		case job.ToPerson:
			return errors.New("a loop's members are agents in panes, and cannot be the person")
		case job.ToRemote:
			return fmt.Errorf("%s cannot be in a loop: the work is frozen and reviewed in checkouts on this machine, "+
				"which a worker cannot see. Run the loop there", name)
		default:
		}
	}
	return nil
}

func pickTeam(sessions []session.Session, req Request) (loop.Team, error) {
	team := req.Team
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
		creators := having(session.Creator, func(s session.Session) bool { return s.Spec.Folder == req.Place.Folder })
		if len(creators) == 0 {
			creators = having(session.Creator, notCreator)
		}
		if len(creators) != 1 {
			return team, noChoice(session.Creator, creators)
		}
		team.Creator = creators[0]
	}
	byRole := having(Reviewer, notCreator)
	switch {
	case req.AllReviewers:
		team.Reviewers = append(slices.Clone(team.Reviewers), byRole...)
	case len(team.Reviewers) == 0:
		team.Reviewers = byRole[:min(1, len(byRole))]
	}
	if planners := having(Planner, notCreator); team.Planner == "" && len(planners) > 0 {
		team.Planner = planners[0]
	}
	var err error
	team.Reviewers, err = checkReviewers(team.Creator, team.Reviewers)
	return team, err
}

// The roles by which a loop picks its other members.
const (
	Reviewer session.Role = "reviewer"
	Planner  session.Role = "planner"
)

func checkReviewers(creator session.Name, reviewers []session.Name) ([]session.Name, error) {
	switch {
	case len(reviewers) == 0:
		return nil, noChoice(Reviewer, nil)
	case slices.Contains(reviewers, creator):
		return nil, fmt.Errorf("%s cannot review its own work: name another reviewer", creator)
	}
	return slices.Compact(slices.Sorted(slices.Values(reviewers))), nil
}

func noChoice(role session.Role, candidates []session.Name) error {
	if len(candidates) == 0 {
		return fmt.Errorf("no running session here can be the %s: start one with `mam create --agent NAME --role "+
			"%[1]s --permissions auto`, or reopen one with `mam resume NAME`", role)
	}
	return fmt.Errorf("several sessions could be the %s, %s: name one as the creator (--target-agent)", role,
		strings.Trim(fmt.Sprint(candidates), "[]"))
}
