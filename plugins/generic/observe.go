package generic

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/screen"
)

const (
	// bottomRows is how much of the screen the patterns see. Above that, the agent may be quoting anything.
	bottomRows = 12
	// startUp is how soon after the agent a process must have started to count as its resident helper.
	startUp = 10 * time.Second
)

// patterns are nil where the user gave none.
type patterns struct{ idle, working, blocked *regexp.Regexp }

func (a agent) patterns() (p patterns, err error) {
	compile := func(name, pattern string) *regexp.Regexp {
		if pattern == "" || err != nil {
			return nil
		}
		var compiled *regexp.Regexp
		compiled, err = regexp.Compile("(?m)" + pattern)
		if err != nil {
			err = fmt.Errorf("the %s pattern in your config: %w", name, err)
		}
		return compiled
	}
	p = patterns{compile("idle", a.Idle), compile("working", a.Working), compile("blocked", a.Blocked)}
	return p, err
}

// Observe implements [sdk.Adapter].
func (Adapter) Observe(_ context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Observation, error) {
	a, err := agentOf(home)
	if err != nil {
		return nil, err
	}
	p, err := a.patterns()
	if err != nil {
		return nil, err
	}
	seen := make([]sdk.Observation, len(panes))
	for i, pane := range panes {
		seen[i] = p.judge(screen.Parse(pane.Screen))
		for n, process := range pane.Processes {
			if n > 0 && process.Started.Sub(pane.Processes[0].Started) < startUp {
				seen[i].Helpers = append(seen[i].Helpers, process.PID)
			}
		}
	}
	return seen, nil
}

func (p patterns) judge(rows screen.Screen) sdk.Observation {
	var lines []string
	for _, row := range rows {
		if row.Text != "" {
			lines = append(lines, strings.ReplaceAll(row.Text, "\u00a0", " "))
		}
	}
	bottom := strings.Join(lines[max(0, len(lines)-bottomRows):], "\n")
	idle, blocked := lowest(p.idle, bottom), lowest(p.blocked, bottom)
	switch {
	case len(lines) == 0:
		return sdk.Observation{State: sdk.StateStarting}
	case blocked != nil:
		// An Enter at a dialog approves it, so a dialog wins over whatever else shows.
		begins := strings.LastIndexByte(bottom[:blocked[0]], '\n') + 1
		question, _, _ := strings.Cut(bottom[begins:], "\n")
		return sdk.Observation{State: sdk.StateBlocked, Detail: strings.TrimSpace(question)}
	case lowest(p.working, bottom) != nil, idle == nil && p.working == nil && p.idle != nil:
		return sdk.Observation{State: sdk.StateWorking}
	case idle == nil:
		return sdk.Observation{State: sdk.StateUnknown}
	}
	seen := sdk.Observation{State: sdk.StateIdle, Box: sdk.Box{Readable: true}}
	if len(idle) > 2 && idle[2] >= 0 {
		seen.Box.Text = strings.TrimSpace(bottom[idle[2]:idle[3]])
	}
	return seen
}

// lowest returns the indexes of the last match.
func lowest(pattern *regexp.Regexp, text string) []int {
	if pattern == nil {
		return nil
	}
	if all := pattern.FindAllStringSubmatchIndex(text, -1); len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}
