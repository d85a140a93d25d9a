package pane

import (
	"context"
	"slices"
	"sync"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/spool"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// LookAtAll looks at many sessions and discovers their conversations, from one scan of
// the processes and at a cost in subprocesses that does not grow with their number.
func (c *Console) LookAtAll(ctx context.Context, sessions []session.Session) ([]session.Look, []Finding) {
	scan := scanOf(sessions...)
	var findings []Finding
	var discovery sync.WaitGroup
	discovery.Go(func() { findings = c.discover(ctx, sessions, scan) })
	looks := byLane(sessions, func(batch []session.Session) []session.Look { return c.lookAtLane(ctx, batch, scan) })
	discovery.Wait()
	return looks, findings
}

type scanner func() (proc.Table, error)

// scanOf scans at least the processes of some sessions, once.
func scanOf(sessions ...session.Session) scanner {
	var roots []proc.ID
	for _, s := range sessions {
		roots = append(roots, s.Run.Keeper, s.Run.Agent)
	}
	return sync.OnceValues(func() (proc.Table, error) { return proc.ScanBelow(roots...) })
}

// lane gathers the looks that are asked for while one is under way.
type lane struct {
	sessions []session.Session
	replies  []chan<- session.Look
}

// Look looks at a session afresh. Callers that ask at the same time share one batch.
func (c *Console) Look(ctx context.Context, s session.Session) session.Look {
	// The time is taken first, so that a process that is suspended meanwhile knows its look to be old.
	at := time.Now()
	key, reply := laneOf(s), make(chan session.Look, 1)
	c.mu.Lock()
	l := c.lanes[key]
	if l == nil {
		l = &lane{}
		c.lanes[key] = l
		go c.serve(context.WithoutCancel(ctx), key)
	}
	l.sessions, l.replies = append(l.sessions, s), append(l.replies, reply)
	c.mu.Unlock()
	select {
	case look := <-reply:
		look.At = at
		return look
	case <-ctx.Done():
		return session.Look{Observation: sdk.Observation{State: sdk.StateUnknown}, Err: context.Cause(ctx)}
	}
}

// gather lets a routine round of looks arrive whole. Its callers trickle in, and each batch scans every process.
func (c *Console) gather(key laneKey) {
	const lull, most = 10 * time.Millisecond, 20
	size := func() int {
		c.mu.Lock()
		defer c.mu.Unlock()
		return len(c.lanes[key].sessions)
	}
	for n, before := 0, 1; n < most && c.crowded() && size() > before; n++ {
		before = size()
		time.Sleep(lull)
	}
}

func (c *Console) serve(ctx context.Context, key laneKey) {
	for {
		c.gather(key)
		c.mu.Lock()
		batch := *c.lanes[key]
		*c.lanes[key] = lane{}
		if len(batch.sessions) == 0 {
			delete(c.lanes, key)
			c.mu.Unlock()
			return
		}
		c.mu.Unlock()
		for i, look := range c.lookAtLane(ctx, batch.sessions, scanOf(batch.sessions...)) {
			batch.replies[i] <- look
		}
	}
}

func (c *Console) lookAtLane(ctx context.Context, batch []session.Session, scan scanner) []session.Look {
	looks, _ := c.observe(ctx, batch, scan)
	return looks
}

// observe also returns what the adapter was shown: the panes whose agents live.
func (c *Console) observe(ctx context.Context, batch []session.Session, scan scanner) ([]session.Look, []sdk.Pane) {
	looks := make([]session.Look, len(batch))
	began, ids := time.Now(), make([]mux.Pane, len(batch))
	for i, s := range batch {
		looks[i].State, ids[i] = sdk.StateUnknown, s.Run.Pane
	}
	var table proc.Table
	var scanErr error
	var scanned sync.WaitGroup
	scanned.Go(func() { table, scanErr = scan() })
	views, err := Mux(batch[0]).Look(ctx, ids)
	scanned.Wait()
	if err == nil {
		err = scanErr
	}
	if err != nil {
		for i := range looks {
			looks[i].Err = err
		}
		return looks, nil
	}

	var live []int
	var panes []sdk.Pane
	var spools []spool.Spool
	var families [][]proc.Info
	for i, s := range batch {
		family := agentFamily(table, s)
		looks[i].Screen = views[i].Screen
		switch {
		case views[i].Presence == mux.Gone:
			looks[i].Drift = session.PaneGone
		case views[i].Presence == mux.Replaced:
			looks[i].Drift = session.AnotherProcess
		case len(family) > 0:
			looks[i].Reading = family[0].Foreground && family[0].Life == proc.Alive
			p := describe(s, family)
			p.Screen, p.Title = views[i].Screen, views[i].Title
			live, panes, families = append(live, i), append(panes, p), append(families, family)
			spools = append(spools, spool.In(s.Run.Dir))
		case s.Run.Agent.Life() == proc.Gone:
			looks[i].Drift = session.AgentExited
		}
	}
	if len(live) == 0 {
		return looks, nil
	}

	observations, err := c.judge(ctx, batch[0], panes, spools)
	for n, i := range live {
		looks[i].Err = err
		if err == nil {
			looks[i].Observation = observations[n]
			looks[i].Date(batch[i].Typed, began)
			looks[i].Background = slices.ContainsFunc(panes[n].Processes[1:], func(p sdk.Process) bool {
				return !slices.Contains(observations[n].Helpers, p.PID)
			})
			// The adapter of an agent that is defined in the config only guesses at its helpers.
			if batch[i].Spec.Plugin != config.GenericPlugin {
				looks[i].Commands = commands(families[n], observations[n].Helpers)
			}
		}
	}
	return looks, panes
}

// judge asks the adapter about panes, with their signals. Those may be large, so only
// a call's worth is in memory at a time, and only the last call's stay in the panes.
func (c *Console) judge(
	ctx context.Context, s session.Session, panes []sdk.Pane, spools []spool.Spool,
) (observations []sdk.Observation, err error) {
	agent, err := c.Adapter(ctx, s)
	size := 0
	for i := 0; i < len(panes) && err == nil; i++ {
		panes[i].Signals = spools[i].Signals()
		for _, signal := range panes[i].Signals {
			size += len(signal.Payload)
		}
		last := i == len(panes)-1
		if !last && size < sdk.MaxPayloads {
			continue
		}
		asked := panes[len(observations) : i+1]
		var seen []sdk.Observation
		seen, err = agent.Observe(ctx, asked)
		observations, size = append(observations, seen...), 0
		for n := 0; n < len(asked) && !last; n++ {
			asked[n].Signals = nil
		}
	}
	return observations, err
}

// agentFamily returns the agent and then its descendants, with the orphans that its keeper has adopted.
func agentFamily(table proc.Table, s session.Session) []proc.Info {
	family := table.Family(s.Run.Keeper)
	i := slices.IndexFunc(family, func(p proc.Info) bool { return p.ID == s.Run.Agent })
	if i < 0 {
		return table.Family(s.Run.Agent)
	}
	family[0] = family[i]
	return slices.Delete(family, i, i+1)
}

func describe(s session.Session, family []proc.Info) sdk.Pane {
	p := sdk.Pane{Folder: s.Spec.Folder, Conversation: s.Conversation().ID, Processes: processes(family)}
	for _, c := range s.Conversations {
		if c.ID != p.Conversation {
			p.Earlier = append(p.Earlier, c.ID)
		}
	}
	for _, line := range s.Typed {
		p.Pointers = append(p.Pointers, line.Pointer)
	}
	return p
}
