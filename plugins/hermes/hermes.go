// Package hermes is mam's adapter for Hermes Agent. It owns all that mam knows
// about that agent: its flags, its screens, and the database of each profile.
// Version 0.19.0, which runs the agent in the pane's process, was measured. The
// later design, in which a gateway runs it, is served from its documented layout.
package hermes

import (
	"context"

	"mam.local/mam/sdk"
)

// Adapter implements [sdk.Adapter].
type Adapter struct{ sdk.Unsupported }

var _ sdk.Adapter = Adapter{}

// Describe implements [sdk.Adapter].
func (Adapter) Describe(context.Context) (sdk.Description, error) {
	return sdk.Description{
		Name:          "hermes",
		Version:       "1.1.0",
		TestedVersion: "0.19.0",
		Capabilities:  []sdk.Capability{sdk.CanList, sdk.CanPurge, sdk.CanUsage, sdk.CanFullPermissions},
		Executable:    "hermes",
		Roots: []sdk.Root{
			{Name: homeRoot, Templates: []string{"${HERMES_HOME}", "${HOME}/.hermes"}, Erasable: true},
			{Name: defaultRoot, Templates: []string{"${HOME}/.hermes"}},
		},
		// An inherited HERMES_YOLO_MODE would turn ask into auto.
		Markers: []string{"HERMES_SESSION_*", "HERMES_INTERACTIVE", "HERMES_QUIET", "HERMES_YOLO_MODE", "TERMINAL_CWD"},
	}, nil
}
