package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

const (
	albumEvery  = 500 * time.Millisecond
	mostScreens = 10
	// A screen counts once it has stood for some looks: an agent draws half-finished ones as it starts and exits.
	unreadLooks, stuckLooks = 4, 10
)

// album watches a trial's pane, and saves the screens that the adapter could not read.
type album struct {
	*trial
	// in is where folder is made, at the first screen.
	in, folder string
	// saved holds the text of each.
	saved []string
	err   error
}

// during watches while a step runs, and saves the screen at which it fails. If the step has a job, it is
// ended once the agent waits for a person or for its account.
func (a *album) during(do func(context.Context) (string, error), withJob bool) func(context.Context) (string, error) {
	return func(outer context.Context) (string, error) {
		ctx, cancel := context.WithCancelCause(outer)
		var watching sync.WaitGroup
		watching.Go(func() { a.watch(ctx, withJob, cancel) })
		detail, err := do(ctx)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		cancel(nil)
		watching.Wait()
		if err == nil {
			return detail, nil
		}
		if last, unseen := a.look(outer); unseen == nil {
			a.save(last)
		}
		return "", err
	}
}

func (a *album) watch(ctx context.Context, withJob bool, stop context.CancelCauseFunc) {
	unread, stuck := 0, 0
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(albumEvery):
		}
		e, err := a.look(ctx)
		unread, stuck = unread+1, stuck+1
		// An agent that has a job has started, however young it is.
		early := e.State == sdk.StateStarting && e.ScreenState == sdk.StateUnknown
		if err != nil || !e.Unread() && (!early || !a.hasJob(ctx)) {
			unread = 0
		}
		waits := slices.Contains([]sdk.State{sdk.StateBlocked, sdk.StateNeedsLogin, sdk.StateLimited}, e.State)
		if !waits || !withJob || !a.hasJob(ctx) {
			stuck = 0
		}
		switch {
		case unread == unreadLooks:
			a.save(e)
		case stuck == stuckLooks && e.State == sdk.StateBlocked && !a.level.Unattended():
			stop(fmt.Errorf("the agent asks %q: if it should, try again with --permissions auto", e.Detail))
		case stuck == stuckLooks:
			stop(fmt.Errorf("the agent is %s: %s", e.State, e.Detail))
		}
	}
}

func (a *album) look(ctx context.Context) (view.Explanation, error) {
	return ask[view.Explanation](ctx, a.scratch, "explain", trialSession)
}

// hasJob tells a dialog in a job from one at the start, which a person may be answering.
func (a *album) hasJob(ctx context.Context) bool {
	jobs, _ := ask[[]view.Job](ctx, a.scratch, "job", "list")
	return slices.ContainsFunc(jobs, func(j view.Job) bool {
		return j.Status == job.Pending || j.Status == job.Running
	})
}

func (a *album) save(e view.Explanation) {
	plain := text.Screen(e.Screen)
	if len(a.saved) == mostScreens || a.err != nil || slices.Contains(a.saved, plain) {
		return
	}
	if a.folder == "" {
		a.folder, a.err = os.MkdirTemp(a.in, "mam-screens-"+a.agent+"-")
	}
	if a.err == nil {
		a.saved = append(a.saved, plain)
		name := fmt.Sprintf("%s-%d.ansi", e.ScreenState, len(a.saved))
		a.err = os.WriteFile(filepath.Join(a.folder, name), []byte(e.Screen), 0o600)
	}
}

func (a *album) check() Check {
	switch {
	case a.err != nil:
		const fix = "run this in a folder that you can write"
		return Check{"screens", Warn, "a screen could not be saved: " + a.err.Error(), fix}
	case len(a.saved) == 0:
		return Check{"screens", OK, "the adapter read every screen", ""}
	}
	detail := fmt.Sprintf("saved in %s: %s that could not be read, or at which a step failed",
		filepath.Base(a.folder), text.Count(len(a.saved), "screen"))
	return Check{"screens", Warn, detail, fmt.Sprintf("`mam explain FILE --agent %s` says how each is judged; "+
		"check them for secrets, and send them to the adapter's author", a.agent)}
}
