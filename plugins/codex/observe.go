package codex

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/hooks"
	"mam.local/mam/sdk/screen"
	"mam.local/mam/sdk/uuids"
)

// startUp is how long a process may take to show its status line, which a user can turn off.
const startUp = 30 * time.Second

// missingKey begins the error, which has no code, of a provider whose env_key is not set.
const missingKey = "Missing environment variable"

var (
	limitError = regexp.MustCompile(`"usage_limit_exceeded"`)
	loginError = regexp.MustCompile(`"unauthorized"|"http_status_code": ?401\b`)
)

// Observe implements [sdk.Adapter].
func (Adapter) Observe(ctx context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Observation, error) {
	s, err := storeOf(home)
	if err != nil {
		return nil, err
	}
	f, seen := s.finder(), make([]sdk.Observation, len(panes))
	panes = s.withThreads(ctx, panes)
	subagents := s.subagents(ctx, panes)
	for i, pane := range panes {
		var started time.Time
		if len(pane.Processes) > 0 {
			started = pane.Processes[0].Started
		}
		seen[i] = f.readPane(pane, time.Since(started) < startUp)
		if !uuids.Valid(pane.Conversation) {
			continue
		}
		if seen[i].State == sdk.StateIdle {
			f.judgeRest(&seen[i], lower(pane.Conversation), started)
		}
		if len(pane.Pointers) > 0 {
			a := f.activityOf(pane, subagents[lower(pane.Conversation)], started)
			seen[i].Denials = a.denials
			if a.delegating && seen[i].TurnEnded {
				seen[i].Halt = nextAgent
			}
		}
	}
	return seen, nil
}

// readPane judges a pane by its screen and its signals.
func (f finder) readPane(pane sdk.Pane, young bool) sdk.Observation {
	rows, events := screen.Parse(pane.Screen), hooks.Read(pane.Signals)
	turn := events.Of(pane.Conversation).Turn()
	seen := readScreen(rows, pane.Title, young && turn.Name == "")
	seen.Helpers, seen.Received = helpers(pane.Processes), events.Received(pane.Pointers)
	f.judgeDialog(&seen, pane, rows, events)
	switch {
	case reviewsOwnHooks(pane, seen.Detail):
		// Escape goes on without them, and trusts nothing.
		seen.State, seen.Detail, seen.Halt = sdk.StateStarting, "", sdk.Stroke{Key: sdk.KeyEscape}
	case seen.State != sdk.StateUnknown, turn.Name == "":
	case pane.Conversation != "": // No hook runs at a limit or an error, so the rollout is left to decide.
		seen.State = sdk.StateIdle
	default:
		seen.State = turn.State()
	}
	return seen
}

// withThreads names the thread of each pane that has none on record. Codex may show its prompt before it holds a lock,
// and the host then asks again only after the first job.
func (s store) withThreads(ctx context.Context, panes []sdk.Pane) []sdk.Pane {
	panes = slices.Clone(panes)
	for i, pane := range panes {
		if pane.Conversation == "" {
			panes[i].Conversation = s.byPointer(ctx, pane).ID
		}
	}
	return panes
}

// judgeRest says why an agent looks idle. It does so after a limit or an error
// too, and old messages stay on the screen, so the rollout decides.
func (f finder) judgeRest(seen *sdk.Observation, id sdk.ConversationID, started time.Time) {
	path, err := f.rollout(id)
	if path == "" {
		seen.TurnEnded = err == nil
		return
	}
	t := lastTurn(path)
	seen.TurnEnded = t.Type != ""
	// The header names the version that began the thread, which may not be the one that resumed it.
	if seen.AgentVersion == "" && born(id).After(started.Add(-startSlack)) {
		h, _ := readHeader(path) // With no header, the version stays unknown.
		seen.AgentVersion = h.Version
	}
	switch {
	case t.time.Before(started): // A later process starts afresh, perhaps under another login.
	case t.Type == turnStarted:
		seen.State, seen.TurnEnded = sdk.StateWorking, false
	case t.Error != nil:
		state := sdk.StateAPIError
		if limitError.Match(t.Error.Info) {
			state, seen.Until = sdk.StateLimited, t.resets
		} else if loginError.Match(t.Error.Info) || strings.HasPrefix(t.Error.Message, missingKey) {
			// A login in another terminal rewrites this file, which is never opened.
			if modified(f.path("auth.json")).After(t.time) {
				return
			}
			state = sdk.StateNeedsLogin
		}
		seen.State, seen.Detail, seen.Since = state, fmt.Sprintf("%.400s", t.Error.Message), t.time
		seen.ContextFull = overflowedTwice(path)
	}
}
