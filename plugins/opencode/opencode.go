// Package opencode is mam's adapter for OpenCode. It owns all that mam knows
// about that agent: its flags, its screens, and its database. The behaviour that
// it relies on was measured with version 1.19.5.
package opencode

import (
	"context"

	"mam.local/mam/sdk"
)

const (
	executable = "opencode"

	dataRoot  sdk.RootName = "data"
	stateRoot sdk.RootName = "state"

	databaseVariable   = "OPENCODE_DB"
	permissionVariable = "OPENCODE_PERMISSION"
)

// Adapter implements [sdk.Adapter].
type Adapter struct{ sdk.Unsupported }

var _ sdk.Adapter = Adapter{}

// Describe implements [sdk.Adapter].
func (Adapter) Describe(context.Context) (sdk.Description, error) {
	return sdk.Description{
		Name:          "opencode",
		Version:       "1.2.0",
		TestedVersion: "1.19.5",
		Capabilities: []sdk.Capability{
			sdk.CanList, sdk.CanPurge, sdk.CanUsage, sdk.CanFullPermissions, sdk.CanSignal, sdk.CanAnswer,
		},
		Executable: executable,
		Roots: []sdk.Root{
			{Name: dataRoot, Templates: []string{
				"${XDG_DATA_HOME}/opencode", "${HOME}/.local/share/opencode",
			}, Erasable: true},
			{Name: stateRoot, Templates: []string{"${XDG_STATE_HOME}/opencode", "${HOME}/.local/state/opencode"}},
		},
		// The database cannot be a root: a relative name starts at the data folder, not the caller's.
		Variables: []string{databaseVariable, permissionVariable},
		Markers:   []string{"OPENCODE", "OPENCODE_PID", "MAM_OPENCODE_*"},
	}, nil
}
