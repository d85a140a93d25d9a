package dispatch

import (
	"context"
	"sync"

	"mam.local/mam/host/internal/action/keeper"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

func (r toPane) Evidence(ctx context.Context, j job.Job, why job.Label) Evidence {
	s, err := r.session(ctx, j)
	same := s.Run.Agent == j.Process
	// Once the agent has reported, a later one in its pane shows nothing of the job.
	if err != nil || !same && (j.Stage() == job.Finishing || !j.Open()) {
		return Evidence{}
	}
	var exit string
	if why == job.AgentExited && same {
		if how, known := keeper.ExitOf(ctx, s.Run.Dir, s.Run.Keeper); known {
			exit = how.String()
		}
	}
	found := r.gather(ctx, s)
	found.Exit = exit
	return found
}

func (r toPane) gather(ctx context.Context, s session.Session) Evidence {
	if s.Run.Pane.ID == "" {
		return Evidence{}
	}
	ctx, cancel := context.WithTimeout(ctx, evidenceWait)
	defer cancel()
	var found Evidence
	var wg sync.WaitGroup
	wg.Go(func() { found.Screen = text.Screen(r.panes.Look(ctx, s).Screen) })
	if s, _ := r.panes.Pin(ctx, s); s.Conversation().ID != "" {
		usage, _ := r.panes.Usage(ctx, s)
		found.LastReply = text.Clean(usage.LastReply)
	}
	wg.Wait()
	return found
}
