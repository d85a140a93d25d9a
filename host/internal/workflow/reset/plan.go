package reset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Plan is what a reset does to one session.
type Plan struct {
	Session session.Session
	// Unfinished is set when it takes up a reset that was cut short.
	Unfinished bool
	Erase      []sdk.ConversationID
	Kept       []purge.Kept
	// Foreseen is what the purges would do. Held is set instead if a process other than mam's would refuse one.
	Foreseen purge.Report
	Held     error
	spec     registry.Reset
	share    purge.Share
}

// Plan returns what a reset would do now, or why it would be refused. It changes no session.
func (r *Resetter) Plan(ctx context.Context, sessions []session.Session, keep bool) ([]Plan, error) {
	plans := make([]Plan, len(sessions))
	for i, s := range sessions {
		if err := errors.Join(r.collect(ctx, s), unused(ctx, r.Registry.View, s.ID)); err != nil {
			return nil, err
		}
		if err := r.Sessions.CanRenew(ctx, s); err != nil {
			return nil, fmt.Errorf("%s could not be started again, so nothing was changed: %w", s.Name, err)
		}
		p, err := r.specify(ctx, s.ID)
		if err != nil {
			return nil, err
		}
		p.spec.Keep = p.spec.Keep || keep
		if err := r.sort(ctx, &p); err != nil {
			return nil, err
		}
		if err := r.foresee(ctx, &p, sessions); err != nil {
			return nil, err
		}
		plans[i] = p
	}
	return plans, nil
}

// foresee tries a plan's purges as if all the sessions had been stopped, and returns what refuses the reset.
func (r *Resetter) foresee(ctx context.Context, p *Plan, sessions []session.Session) error {
	var ahead purge.Outlook
	for _, s := range sessions {
		ahead.Stopped = append(ahead.Stopped, s.ID)
	}
	report, err := r.Purger.Foresee(ctx, p.share, ahead)
	held, isHeld := errors.AsType[*pane.HeldError](err)
	switch {
	case isHeld && len(held.Sessions) == 0:
		// Such a holder may be gone by then. If not, the session still gets its fresh conversation.
		p.Held = err
	case err != nil:
		return fmt.Errorf("%s was not reset, and nothing was changed: %w\n"+
			"Reset it without erasing with: mam reset %[1]s --keep-conversation", p.Session.Name, err)
	}
	p.Foreseen, p.Kept = report, p.share.KeptAfter(report)
	return nil
}

// Unfinished lists a workspace's sessions whose reset is under way or was cut short.
func (r *Resetter) Unfinished(ctx context.Context, workspace string) ([]session.Session, error) {
	sessions, err := r.Registry.Sessions(ctx, workspace)
	if err != nil {
		return nil, err
	}
	var found []session.Session
	for _, s := range sessions {
		p, err := r.specify(ctx, s.ID)
		if err != nil {
			return nil, err
		}
		if p.Unfinished {
			found = append(found, s)
		}
	}
	return found, nil
}

// collect reads the mailboxes, so that a job whose agent has reported its end is not called open.
func (r *Resetter) collect(ctx context.Context, s session.Session) error {
	queue, err := r.Registry.Queue(ctx, s.ID)
	if len(queue) > 0 {
		_, err = r.Jobs.Collect(ctx, queue[0])
	}
	return err
}

// unused returns the reason, if there is one, to leave a session alone.
func unused(ctx context.Context, v registry.View, id session.ID) error {
	s, err := v.Session(ctx, id)
	if err != nil {
		return err
	}
	if err := v.Unfenced(ctx, fenceOf(s)); err != nil {
		return err
	}
	if s.Owner.Life() != proc.Gone {
		const busy = "%s is %s in another mam command (pid %d): try again when that has finished"
		return fmt.Errorf(busy, s.Name, s.Status, s.Owner.PID)
	}
	loops, err := v.OpenLoops(ctx, s.Workspace)
	if err != nil {
		return err
	}
	for _, l := range loops {
		if l.Status == loop.Running && slices.Contains(l.Team.Members(), s.Name) {
			return fmt.Errorf("%s is in the running loop %s: let it finish, or end it with `mam loop cancel %[2]s`",
				s.Name, l.ID)
		}
	}
	queue, err := v.Queue(ctx, s.ID)
	for _, j := range queue {
		if j.Open() {
			return fmt.Errorf("%s has the open job %s, which is %s: wait with `mam job wait %[2]s`, "+
				"or end it with `mam job cancel %[2]s`", s.Name, j.ID, j.Status)
		}
	}
	return err
}

// specify returns a session's spec, which goes on from an earlier one unless that has lapsed.
func (r *Resetter) specify(ctx context.Context, id session.ID) (Plan, error) {
	s, err := r.Registry.Session(ctx, id)
	if err != nil {
		return Plan{}, err
	}
	spec, unfinished, err := r.Registry.Reset(ctx, id)
	if err != nil {
		return Plan{}, err
	}
	seen := r.Current(ctx, s)
	// A job or a resume removes the spec. A person at the pane leaves only a conversation that it does not name.
	unnamed := func(c session.Conversation) bool { return c.Stored && index(spec, c.ID) < 0 }
	if slices.ContainsFunc(seen.Conversations, unnamed) {
		spec, unfinished = registry.Reset{}, false
	}
	spec.Plugin, spec.Server = s.Spec.Plugin, s.Run.Server
	add(&spec, s, false)
	add(&spec, seen, true)
	return Plan{Session: s, Unfinished: unfinished, spec: spec}, nil
}

func index(spec registry.Reset, id sdk.ConversationID) int {
	return slices.IndexFunc(spec.Conversations, func(c session.Conversation) bool { return c.ID == id })
}

// add names a session's conversations in a spec.
func add(spec *registry.Reset, s session.Session, late bool) {
	for _, c := range s.Conversations {
		if i := index(*spec, c.ID); i >= 0 {
			spec.Conversations[i] = c
			continue
		}
		spec.Conversations = append(spec.Conversations, c)
		if late {
			spec.Late = append(spec.Late, c.ID)
		}
	}
}

// sort divides a spec's conversations into those to erase and those that stay.
func (r *Resetter) sort(ctx context.Context, p *Plan) (err error) {
	p.Erase, p.share = nil, purge.Share{}
	if p.spec.Keep {
		for _, c := range p.spec.Conversations {
			p.share.Spare(c.ID, "the reset was asked to keep it")
		}
		p.Kept = p.share.Kept
		return nil
	}
	before := p.Session
	before.Conversations = p.spec.Conversations
	p.share, err = r.Purger.OfSession(ctx, before)
	if err != nil {
		return err
	}
	for _, c := range slices.Clone(p.share.Own) {
		others, err := r.Registry.SessionsThatHeld(ctx, c.ID)
		if err != nil {
			return err
		}
		heir := slices.IndexFunc(others, func(s session.Session) bool {
			return s.ID != p.Session.ID && s.Conversation().ID == c.ID
		})
		switch {
		case heir >= 0:
			other := others[heir]
			p.share.Spare(c.ID, fmt.Sprintf("session %s of %s has taken it up", other.Name, other.Workspace))
		case slices.Contains(p.spec.Late, c.ID) && c.Belongs != sdk.Yes:
			p.share.Spare(c.ID, "it was found late, and does not verify for the session's folder")
		default:
			p.Erase = append(p.Erase, c.ID)
		}
	}
	p.Kept = p.share.Kept
	return nil
}
