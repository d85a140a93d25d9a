package agy

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/screen"
	"mam.local/mam/sdk/uuids"
)

// An error step has no code, only words.
var (
	limitWords = regexp.MustCompile(`(?i)quota|out of credits`)
	loginWords = regexp.MustCompile(`(?i)unauthenticated|not (logged|signed) in`)
	resetWords = regexp.MustCompile(`(?i)resets? (?:in|after) ((?:\d+[hms])+)`)
)

// Observe implements [sdk.Adapter].
func (Adapter) Observe(_ context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Observation, error) {
	s, err := storeOf(home)
	if err != nil {
		return nil, err
	}
	seen := make([]sdk.Observation, len(panes))
	for i, pane := range panes {
		seen[i] = s.observe(pane)
	}
	return seen, nil
}

func (s store) observe(pane sdk.Pane) sdk.Observation {
	seen := readScreen(screen.Parse(pane.Screen))
	seen.Helpers = helpers(pane.Processes)
	if seen.State != sdk.StateIdle || !uuids.Valid(pane.Conversation) {
		return seen
	}
	last := s.lastStep(lower(pane.Conversation))
	seen.TurnEnded = last.Type == errorMessage ||
		last.Type == response && last.Status == "DONE" && len(last.ToolCalls) == 0
	if last.Type != errorMessage || last.CreatedAt.Before(since(pane)) {
		return seen
	}
	seen.State, seen.Since = sdk.StateAPIError, last.CreatedAt
	seen.Detail = fmt.Sprintf("%.500s", cmp.Or(last.Error, last.Content))
	switch {
	case limitWords.MatchString(seen.Detail):
		seen.State = sdk.StateLimited
		if match := resetWords.FindStringSubmatch(seen.Detail); match != nil {
			if wait, err := time.ParseDuration(match[1]); err == nil {
				seen.Until = last.CreatedAt.Add(wait)
			}
		}
	case loginWords.MatchString(seen.Detail):
		seen.State = sdk.StateNeedsLogin
	}
	return seen
}
