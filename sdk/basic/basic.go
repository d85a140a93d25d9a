// Package basic makes an adapter from a description of its agent. A command and a pattern for the screen at which it
// waits are enough to run jobs:
//
//	sdk.Serve(basic.Agent{Name: "acme", Command: "acme", Ready: `^> ?(.*)\z`})
//
// Each further field adds one thing. For what no field can say, embed [Agent] and give that method yourself.
package basic

import (
	"cmp"
	"context"
	"slices"

	"mam.local/mam/sdk"
)

// Agent implements [sdk.Adapter].
type Agent struct {
	// Name is the adapter's, and Version too. The default version is 0.1.0.
	Name, Version string
	// Command is the agent's program, a bare name.
	Command string
	// Ready is a [screen.Pattern] for the screen at which the agent waits for a message. Its group "draft", or else
	// its first that is not a style's, holds what has been typed. With no such group, it must match only an empty box.
	Ready string

	// Rules are tried in order, before Ready. Unless one is for [sdk.StateWorking], any other screen counts as that.
	Rules []Rule
	// View is the part of the screen that the patterns see.
	View View
	// Keys steer the agent. With none, a cancelled job runs on, and a stop ends the agent by a signal.
	Keys sdk.Keys

	// NewArgs start a conversation, and ResumeArgs reopen it. {id} is its id: in NewArgs, a UUID that mam chooses.
	NewArgs, ResumeArgs []string
	// AskArgs, AutoArgs and FullArgs are added at each level of [sdk.Permissions], and full is refused if FullArgs is
	// nil. {mam} is [sdk.LaunchRequest.MamCommand], and {mailboxes} the folder of the jobs' files.
	AskArgs, AutoArgs, FullArgs []string
	// ModeFlags are the agent's flags that would clash with AutoArgs or FullArgs. If the user gives one, it prevails.
	ModeFlags []string
	// ModelArgs are added if the user names a model. The default is --model {model}.
	ModelArgs []string
	// Refused are flags that would take the agent to another conversation or folder, or out of its pane.
	Refused []string
	// Options are the user's settings for this adapter.
	Options []Option
	// Adjust makes any other change to the plan, whose Args do not hold the user's yet.
	Adjust func(home sdk.Home, req sdk.LaunchRequest, plan *sdk.LaunchPlan) error

	// Records says where the agent keeps its conversations. Without it they cannot be listed, checked or purged.
	Records *Records
	// IsCommand tells a command of the model's from a server of the agent's, which a cancel must not end.
	// By default a command is whatever starts ten seconds or more after the agent. See [Detached].
	IsCommand func(p, agent sdk.Process) bool

	// These go into the [sdk.Description]. Roots and Capabilities are added to those that follow from the above.
	TestedVersion string
	Markers       []string
	Roots         []sdk.Root
	Capabilities  []sdk.Capability
}

// Option is an [sdk.Option] that may stand for arguments.
type Option struct {
	Name, Default, Help string
	// Args are added unless the value is empty. {value} is the value.
	Args []string
}

var _ sdk.Adapter = Agent{}

// Describe implements [sdk.Adapter]. It fails if a pattern or a path is wrong.
func (a Agent) Describe(context.Context) (sdk.Description, error) {
	d := sdk.Description{
		Name: a.Name, Version: cmp.Or(a.Version, "0.1.0"), Executable: a.Command, TestedVersion: a.TestedVersion,
		Markers: a.Markers, Roots: slices.Clone(a.Roots), Capabilities: slices.Clone(a.Capabilities),
	}
	for _, o := range a.Options {
		d.Options = append(d.Options, sdk.Option{Name: o.Name, Default: o.Default, Help: o.Help})
	}
	if a.FullArgs != nil {
		d.Capabilities = append(d.Capabilities, sdk.CanFullPermissions)
	}
	_, err := a.judge()
	if a.Records == nil {
		d.Capabilities = append(d.Capabilities, sdk.NoRecords)
		return d, err
	}
	d.Roots = append(d.Roots, sdk.Root{Name: Home, Templates: a.Records.Home, Erasable: a.Records.Erasable})
	d.Capabilities = append(d.Capabilities, sdk.CanList, sdk.CanUsage)
	if a.Records.Erasable {
		d.Capabilities = append(d.Capabilities, sdk.CanPurge)
	}
	return d, cmp.Or(err, a.Records.check())
}
