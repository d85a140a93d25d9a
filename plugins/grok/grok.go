// Package grok is mam's adapter for Grok Build.
package grok

import (
	"mam.local/mam/sdk"
	"mam.local/mam/sdk/basic"
)

const (
	// card is the rest of a dialog, which takes the place of the input box.
	card = `(?:\n *┃.*)*?\n *┃ +1 \([●○]\).*(?:\n *┃.*)*\n.*\z`
	// box is the count of background commands, the input box and the footer.
	box = `(?:\n.* still running.*)?\n *╭─.*╮(?:\n *│.*│)+\n *╰.*╯\n.*\z`
)

// Adapter serves grok.
var Adapter = basic.Agent{
	Name: "grok", Version: "1.0.0", Command: "grok", TestedVersion: "1.0.41",
	Markers: []string{"GROK_SESSION_ID"},

	NewArgs: []string{"--session-id", "{id}"}, ResumeArgs: []string{"--resume", "{id}"},
	AskArgs:  []string{"--allow", "Bash({mam} report *)", "--allow", "Edit({mailboxes}/**)"},
	AutoArgs: []string{"--always-approve"}, FullArgs: []string{"--always-approve", "--sandbox", "off", "--trust"},
	ModeFlags: []string{"--always-approve", "--yolo", "--permission-mode"},
	// The patterns are for the full screen, whatever mode the user's config prefers.
	Adjust: func(_ sdk.Home, _ sdk.LaunchRequest, plan *sdk.LaunchPlan) error {
		plan.Args = append(plan.Args, "--fullscreen")
		return nil
	},
	Refused: []string{
		"--session-id", "-s", "--resume", "-r", "--continue", "-c", "--fork-session", "--cwd", "--worktree", "-w",
		"--single", "-p", "--prompt-file", "--prompt-json", "--minimal",
	},
	Keys: sdk.Keys{
		Interrupt: []sdk.Stroke{{Key: sdk.KeyCtrlC}},
		Clear:     []sdk.Stroke{{Key: sdk.KeyCtrlU}},
		Exit:      []sdk.Stroke{{Line: "/quit"}},
	},

	View: basic.View{Rows: 30, Scrollbar: "█"},
	// What it suggests for the next message is in italics. Another footer means that keys go to the transcript.
	Ready: `^ *╭─.*╮\n *│ ❯(?:(?P<italic>.+)│|(.*│(?:\n *│.*│)*))\n *╰.*╯\n *(?:Shift\+Tab:|Enter:|Tab/→:).*\z`,
	Rules: []basic.Rule{
		{State: sdk.StateLimited, Pattern: `^ *┃ +(?P<detail>You(?:'ve)? hit (?:your|the) .*(?:limit|cap).*)` + card},
		{
			State:   sdk.StateBlocked,
			Pattern: `^ *┃\n(?P<detail> *┃ +\S.*(?:\n *┃ +[^ ←].*)*?)(?:\n *┃ +←.*)?\n *┃$` + card,
		},
		{
			State:   sdk.StateBlocked,
			Pattern: `^ *(?P<detail>Do you trust the contents.*)(?:\n.*){1,6}\n *No, quit.*\n.*\z`,
		},
		{
			State: sdk.StateBlocked, Detail: "a window is open: press Esc to close it",
			Pattern: `^.*│.* Esc \w+ .*│\n *└─+┘(?:\n.*)*\z`,
		},
		{
			State: sdk.StateBlocked, Detail: "Enter only breaks the line: turn that off with /multiline",
			Pattern: `^ *╰.*─multiline.*\n.*\z`,
		},
		{State: sdk.StateNeedsLogin, Pattern: `^ *(?P<detail>Login with Grok) +l\n *Quit +q$`},
		{State: sdk.StateLimited, Pattern: `^ *[⠀-⣿] (?P<detail>Rate limited).*` + box},
		{State: sdk.StateWorking, Pattern: `^.*\[stop\]` + box},
		{State: sdk.StateWorking, Pattern: `^.*Ctrl\+c:cancel.*\z`},
		{
			State: sdk.StateAPIError,
			Pattern: `^ *┃ +(?P<detail>(?:Retry failed|Authentication required|This conversation is too large|` +
				`Turn failed|You've reached|[A-Z][a-z ]+ \(\d{3}\)).*(?:\n *┃.*)*)` + box,
		},
	},
	IsCommand: basic.Detached,
	Records:   records,
}
