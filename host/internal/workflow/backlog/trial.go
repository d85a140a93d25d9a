package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/sdk"
)

// onTrial is the role of the sessions in which a run's agents are tried.
const onTrial session.Role = "trial"

// checkAgents starts each agent in a checkout and gives it a tiny job, since a lapsed login shows only then.
func (p preflight) checkAgents(ctx context.Context, run *task.Run, commit git.Hash) error {
	if err := p.dismissTried(ctx); err != nil {
		return err
	}
	agents := slices.Concat(run.Orders.Agents, run.Orders.Reviewers)
	askedBy := map[string]task.ID{}
	for t := range p.board.All() {
		if t.Agent != "" && t.Status.Pending() && !slices.Contains(agents, t.Agent) {
			agents, askedBy[t.Agent] = append(agents, t.Agent), t.ID
		}
	}
	agents = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(agents))), task.IsWorker)
	run.Plan.Makes = map[string]string{}
	if len(agents) == 0 {
		return nil
	}
	tr := trial{preflight: p}
	defer tr.release()
	for _, name := range p.freeCheckouts() {
		tr.checkouts = append(tr.checkouts, sync.OnceValues(func() (checkout, error) {
			return tr.show(ctx, name, commit)
		}))
	}
	if _, err := tr.last()(); err != nil {
		return err
	}
	p.req.Say("Trying the agents: %s", strings.Join(agents, ", "))
	failures := make([]error, len(agents))
	var all sync.WaitGroup
	for i, agent := range agents {
		all.Go(func() { failures[i] = tr.try(ctx, agent) })
	}
	all.Wait()
	if cause := context.Cause(ctx); cause != nil {
		// Only a pane that is kept is still worth a word.
		kept := slices.DeleteFunc(failures, func(err error) bool { return !notReady(err) })
		return errors.Join(append(kept, cause)...)
	}
	for i, agent := range agents {
		switch {
		case failures[i] == nil:
			run.Plan.Makes[agent] = p.makeOf(agent)
		case slices.Contains(p.setting.Picked, agent) && run.Orders.Drop(agent):
			failures[i] = p.leaveOut(ctx, agent, failures[i])
		case askedBy[agent] != 0:
			const advice = "%s asks for %s, which `mam task edit %[1]s --agent NAME` changes: %[3]w"
			failures[i] = fmt.Errorf(advice, askedBy[agent], agent, failures[i])
		}
	}
	return errors.Join(failures...)
}

// leaveOut says why a run goes without an agent, and closes any pane that it has in a checkout.
func (p preflight) leaveOut(ctx context.Context, agent string, why error) error {
	kept, ok := errors.AsType[*launch.NotReadyError](why)
	if !ok {
		p.req.Say("mam: warning: %s is left out: %v", agent, why)
		return nil
	}
	p.req.Say("mam: warning: %s is left out: it does not reach its prompt (%s). "+
		"Name it with --agent or --reviewer to be shown its pane.",
		agent, text.Line(cmp.Or(kept.Look.Detail, string(kept.Look.State)), 100))
	return p.dismiss(ctx, kept.Session.Name)
}

// dismissTried closes the panes that an earlier trial has kept for a person.
func (p preflight) dismissTried(ctx context.Context) error {
	sessions, err := p.Registry.Sessions(ctx, p.Workspace)
	var left []session.Name
	for _, s := range sessions {
		shelf, name := filepath.Split(s.Spec.Folder)
		ours := filepath.Clean(shelf) == p.plan.Shelf && workerOfCheckout(name) == p.worker
		if slices.Contains(s.Spec.Roles, onTrial) && ours && !s.Finished() {
			left = append(left, s.Name)
		}
	}
	return cmp.Or(err, p.dismiss(ctx, left...))
}

// freeCheckouts names, seat by seat, those in which this run may start an agent and no task has its work.
// If tasks have all the seats, it names a spare one.
func (p preflight) freeCheckouts() (names []string) {
	seated := p.board.Seated()
	for seat := 1; seat <= p.orders.Parallel || len(names) == 0; seat++ {
		if slices.ContainsFunc(seated, func(t task.Task) bool { return t.Seat.Number == seat }) {
			continue
		}
		if seat <= p.orders.Parallel {
			names = append(names, p.at(creatorsCheckout, seat))
		}
		names = append(names, p.at(reviewersCheckout, seat))
	}
	return names
}

// trial is the checkouts in which a run's agents are tried, and the one person who can answer them.
type trial struct {
	preflight
	checkouts []lazyCheckout
	person    sync.Mutex

	mu      sync.Mutex
	claimed []checkout
}

// lazyCheckout is claimed and filled when the first agent needs it.
type lazyCheckout func() (checkout, error)

func (t *trial) last() lazyCheckout { return t.checkouts[len(t.checkouts)-1] }

func (t *trial) show(ctx context.Context, name string, commit git.Hash) (checkout, error) {
	c, err := t.claim(ctx, name)
	if err != nil {
		return c, err
	}
	t.mu.Lock()
	t.claimed = append(t.claimed, c)
	t.mu.Unlock()
	return c, c.Show(ctx, commit, commit)
}

func (t *trial) release() {
	for _, c := range t.claimed {
		c.Release()
	}
}

func (t *trial) try(ctx context.Context, agent string) error {
	s, err := t.startUnasked(ctx, agent)
	if notReady(err) {
		return err
	}
	if err == nil {
		err = t.probe(ctx, s)
	}
	return errors.Join(err, t.dismiss(context.WithoutCancel(ctx), s.Name))
}

// startUnasked returns a session of an agent that will stop at a dialog in none of the checkouts.
//
// Most agents trust a repository with all its worktrees, but some ask in each folder. A person is shown the dialog in
// the last checkout only once the agent is ready in all the others, so one that is ready there needs no second start.
func (t *trial) startUnasked(ctx context.Context, agent string) (session.Session, error) {
	for i := range len(t.checkouts) - 1 {
		s, err := t.start(ctx, agent, t.last())
		if !notReady(err) {
			return s, err
		}
		if err := t.dismiss(context.WithoutCancel(ctx), s.Name); err != nil {
			return session.Session{}, err
		}
		s, err = t.startAttended(ctx, agent, i)
		if err == nil {
			err = t.dismiss(context.WithoutCancel(ctx), s.Name)
		}
		if err != nil {
			return s, err
		}
	}
	return t.startAttended(ctx, agent, len(t.checkouts)-1)
}

// startAttended starts an agent in the ith checkout, and lets the person answer it.
func (t *trial) startAttended(ctx context.Context, agent string, i int) (session.Session, error) {
	s, err := t.start(ctx, agent, t.checkouts[i])
	if !notReady(err) {
		return s, err
	}
	t.person.Lock()
	s, err = t.req.Usher(ctx, s, err)
	t.person.Unlock()
	if err == nil {
		return t.restart(ctx, s, t.checkouts[i])
	}
	if notReady(err) {
		err = fmt.Errorf("%w\nThen run this command again", err)
	}
	if notReady(err) && i > 0 {
		err = fmt.Errorf("%w. %s asks once in each checkout, and this is %d of %d", err, agent, i+1, len(t.checkouts))
	}
	return s, err
}

// restart shows that an agent remembers its answers, since each task starts it afresh.
func (t *trial) restart(ctx context.Context, answered session.Session, in lazyCheckout) (session.Session, error) {
	if err := t.dismiss(context.WithoutCancel(ctx), answered.Name); err != nil {
		return session.Session{}, err
	}
	s, err := t.start(ctx, answered.Spec.Agent, in)
	if notReady(err) {
		err = fmt.Errorf("%s has not kept your answer, and would ask again for each task: %w\n"+
			"Choose an answer that lasts, and run this command again", answered.Spec.Agent, err)
	}
	return s, err
}

func (t *trial) start(ctx context.Context, agent string, in lazyCheckout) (session.Session, error) {
	c, err := in()
	if err != nil {
		return session.Session{}, err
	}
	return t.startAgent(ctx, c, launch.Request{Agent: agent, Roles: []session.Role{onTrial}})
}

// notReady reports whether an agent has started, and waits in its pane.
func notReady(err error) bool {
	_, ok := errors.AsType[*launch.NotReadyError](err)
	return ok
}

const (
	probePrompt = "This only checks that you can be reached. Read and change nothing else, and answer: ready"
	probeTime   = 3 * time.Minute
	probeNotice = 45 * time.Second
)

// probe fails if only a person could make the agent work. What may pass by itself, such as a limit, is a warning.
func (p preflight) probe(ctx context.Context, s session.Session) error {
	terms := p.plan.Terms
	terms.Budget, terms.Queue, terms.AnswerWait, terms.Notify = probeTime, probeTime, 0, ""
	j, err := p.Jobs.Submit(ctx, dispatch.Request{
		Workspace: p.Workspace, To: s.Name, Prompt: []byte(probePrompt), Title: "a trial before a run", Terms: terms,
	})
	if err != nil {
		return err
	}
	var look session.Look
	stuck := []sdk.State{sdk.StateNeedsLogin, sdk.StateBlocked, sdk.StateLimited, sdk.StateAPIError}
	var looked time.Time
	sayLate := sync.OnceFunc(func() {
		p.req.Say("Still waiting for %s to answer: `mam peek %s` shows its screen.", s.Spec.Agent, s.Name)
	})
	proc.Poll(ctx, probeTime, func() bool {
		if time.Since(looked) > time.Second {
			looked = time.Now()
			look, err = p.lookAfresh(ctx, s.ID)
		}
		if time.Since(j.Created) > probeNotice {
			sayLate()
		}
		if err == nil {
			j, err = p.Registry.Job(ctx, j.ID)
		}
		return err != nil || !j.Open() || slices.Contains(stuck, look.State)
	})
	agent, said := s.Spec.Agent, text.Line(cmp.Or(j.Detail, look.Detail, "no answer"), 300)
	switch {
	case err != nil || ctx.Err() != nil:
		return cmp.Or(err, context.Cause(ctx))
	case j.Status == job.Completed:
		_ = mailbox.Remove(j) // `mam job prune` names one that stays
		return p.changeOutage(ctx, agent, func(account.Outage) account.Outage { return account.Outage{} })
	case look.State == sdk.StateNeedsLogin:
		return fmt.Errorf("%s is not logged in (%s): start it in a terminal, log in, and run this command again",
			agent, said)
	case look.State == sdk.StateBlocked && p.orders.Permissions.Unattended():
		return fmt.Errorf("%s stops to ask, also with --permissions %s (%s): `mam run --agent %[1]s hello` shows "+
			"the dialog, for you to answer once", agent, p.orders.Permissions, said)
	case j.Label == job.AgentExited:
		return fmt.Errorf("%s dies at its first job (%s): `mam job show %s` has its last screen", agent, said, j.ID)
	}
	p.req.Say("mam: warning: %s did not finish a trial job (%s), so its tasks may wait or go to another agent.",
		agent, said)
	if look.State != sdk.StateLimited || !look.Until.After(time.Now()) {
		return nil
	}
	return p.changeOutage(ctx, agent, func(account.Outage) account.Outage {
		return account.Outage{
			Cause: account.Limit, Detail: said, Since: time.Now().UTC(), Until: look.Until.UTC(), Stated: true,
		}
	})
}

// lookAfresh reads the session again, since some agents' conversations are known only by what has been typed in them.
func (p preflight) lookAfresh(ctx context.Context, id session.ID) (session.Look, error) {
	s, err := p.Registry.Session(ctx, id)
	if err != nil {
		return session.Look{}, err
	}
	return p.Sessions.Panes.Look(ctx, s), p.Supervise(ctx)
}

// makeOf tells agents apart by their adapters. The generic one serves any number of makes.
func (b Backlog) makeOf(agent string) string {
	if plugin := b.Sessions.Config.Agent(agent).Plugin; plugin != config.GenericPlugin {
		return plugin
	}
	return agent
}
