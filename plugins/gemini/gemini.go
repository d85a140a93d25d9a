// Package gemini is mam's adapter for Gemini CLI.
package gemini

import (
	"context"
	"os"
	"regexp"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/basic"
)

const (
	// box is the modes, with a rule above them unless the view is the focused one, the input box and the footer.
	box = `(?:─+\n(?:.*\n){0,4}|▄+\n)(?:│ | )[>*].*(?:\n.*){0,12}\z`
	// typed is the input box's own rows.
	typed = `(?:│ | )[>*](?: +(?:Type your message or|Press 'Esc' for NORMAL).*|(?P<draft>.*(?:\n(?:│|  ) \S.*)*))`
	// dialog is the rest of one, which takes their place.
	dialog = `(?:\n *│.*)*\n *╰─+╯\z`
)

type adapter struct{ basic.Agent }

// Adapter serves gemini.
var Adapter = adapter{basic.Agent{
	Name: "gemini", Version: "1.0.0", Command: "gemini", TestedVersion: "0.72.0",
	Markers: []string{"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NO_RELAUNCH"},

	NewArgs: []string{"--session-id", "{id}"}, ResumeArgs: []string{"--resume", "{id}"},
	AutoArgs:  []string{"--approval-mode=yolo"},
	FullArgs:  []string{"--approval-mode=yolo", "--sandbox=false", "--skip-trust"},
	ModeFlags: []string{"--approval-mode", "--yolo", "-y"},
	Options: []basic.Option{{
		Name: includeMam, Default: "true",
		Help: "add mam's folder to the workspace, without which gemini asks before each report",
	}},
	Adjust: adjust,
	Refused: []string{
		"--session-id", "--resume", "-r", "--session-file", "--worktree", "-w", "--prompt", "-p", "--acp",
	},
	Keys: sdk.Keys{
		Interrupt: []sdk.Stroke{{Key: sdk.KeyEscape}},
		// Ctrl+U would stop at the line break that it can make of an Enter.
		Clear: []sdk.Stroke{{Key: sdk.KeyCtrlC}},
		// It may drop an Enter that follows a paste closely.
		Exit: []sdk.Stroke{{Key: sdk.KeyCtrlD, Pause: 100 * time.Millisecond}, {Key: sdk.KeyCtrlD}},
	},

	View:  basic.View{Rows: 30},
	Ready: `^─+\n(?:[^─\n].*\n){0,3}(?:─+\n)?` + typed + `(?:\n.*){0,5}\z|^▄+\n` + typed + `\n▀+\z`,
	Rules: []basic.Rule{
		{State: sdk.StateLimited, Pattern: `^│ (?P<detail>Usage limit reached.*(?:\n│ Access resets.*)?)` + dialog},
		{
			State: sdk.StateNeedsLogin,
			Pattern: `^│ +(?P<detail>How would you like to authenticate|Enter Gemini API Key|Waiting for auth).*` +
				dialog,
		},
		{State: sdk.StateBlocked, Pattern: `^│ \? (?P<detail>.*)(?:\n│.*)*\n│ +(?:● )?1\. .*` + dialog},
		{State: sdk.StateBlocked, Pattern: `^ *│ +(?P<detail>\S.*\?.*(?:\n *│ - .*)*)(?:\n *│.*)*\n *│ +● .*` + dialog},
		{State: sdk.StateBlocked, Pattern: `^ *│ +● .*` + dialog},
		{
			State: sdk.StateBlocked, Detail: "the list of background shells is open: press Ctrl+B to close it",
			Pattern: `^│ Log: .*\n└─+┘\n(?:.*\n){0,2}` + box,
		},
		{
			State: sdk.StateBlocked, Detail: "vim's normal mode is on: press i to leave it",
			Pattern: `^ \[NORMAL\] .*\z`,
		},
		{State: sdk.StateLimited, Pattern: `^ [⠀-⣿] (?P<detail>Rate limit reached).*\n(?:.*\n){0,3}` + box},
		{State: sdk.StateWorking, Pattern: `^ *[⠀-⣿] .*\n(?:.*\n){0,3}` + box},
		{
			State: sdk.StateAPIError,
			Pattern: `^✕ (?P<detail>\[API Error.*(?:\n  \S.*)*)\n(?:ℹ This request failed.*\n(?:  \S.*\n)*)?` +
				`(?:.*\? for shortcuts\n)?` + box,
		},
	},
	IsCommand: basic.Detached,

	Roots: []sdk.Root{
		{Name: settingsRoot, Templates: below("settings.json")}, {Name: policiesRoot, Templates: below("policies")},
		{
			Name:      trustRoot,
			Templates: append([]string{"${GEMINI_CLI_TRUSTED_FOLDERS_PATH}"}, below("trustedFolders.json")...),
		},
	},
	Records: records,
}}

// below returns the templates of a path in gemini's folder, which holds agy's too.
func below(path string) []string {
	return []string{"${GEMINI_CLI_HOME}/.gemini/" + path, "${HOME}/.gemini/" + path}
}

// Observe implements [sdk.Adapter].
func (a adapter) Observe(ctx context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Observation, error) {
	seen, err := a.Agent.Observe(ctx, home, panes)
	for i, o := range seen {
		switch {
		case o.State == sdk.StateIdle && premature(home, panes[i]):
			seen[i].State = sdk.StateStarting
		case o.State == sdk.StateLimited:
			dateLimit(&seen[i], a.Records.Transcript(home, panes[i].Conversation))
		}
	}
	return seen, err
}

// dateLimit adds when a limit lifts. Its dialog then still waits for a key, which is for a person to press.
func dateLimit(o *sdk.Observation, transcript string) {
	clock := resets.FindStringSubmatch(o.Detail)
	// The dialog names no day. It came just after the transcript's last line.
	info, err := os.Stat(transcript)
	if clock == nil || err != nil {
		return
	}
	o.Until = nextAt(clock[1], info.ModTime())
	if !o.Until.IsZero() && time.Now().After(o.Until) {
		o.State, o.Detail = sdk.StateBlocked, `The usage limit has lifted: choose "Keep trying"`
	}
}

var resets = regexp.MustCompile(`Access resets at (\d+:\d\d [AP]M)`)

// nextAt returns the end of the first minute, from a moment on, in which the local clock shows a time.
func nextAt(clock string, from time.Time) time.Time {
	at, err := time.Parse("3:04 PM", clock)
	if err != nil {
		return time.Time{}
	}
	year, month, day := from.Date()
	next := time.Date(year, month, day, at.Hour(), at.Minute()+1, 0, 0, from.Location())
	if next.Before(from) {
		return next.AddDate(0, 0, 1)
	}
	return next
}
