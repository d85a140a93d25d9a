// Package codex is mam's adapter for the Codex CLI. It owns all that mam knows
// about that agent: its flags, its screens, and the rollouts, locks and databases
// in its home. Codex calls a conversation a thread, and its transcript a rollout.
// The behaviour that it relies on was measured with version 0.177.3.
package codex

import (
	"context"

	"mam.local/mam/sdk"
)

// Adapter implements [sdk.Adapter].
type Adapter struct{ sdk.Unsupported }

var _ sdk.Adapter = Adapter{}

// Describe implements [sdk.Adapter].
func (Adapter) Describe(context.Context) (sdk.Description, error) {
	config := sdk.Root{Name: configRoot, Templates: []string{"${CODEX_HOME}/config.toml", "${HOME}/.codex/config.toml"}}
	return sdk.Description{
		Name:          "codex",
		Version:       "1.2.0",
		TestedVersion: "0.177.3",
		Capabilities: []sdk.Capability{
			sdk.CanList, sdk.CanPurge, sdk.CanUsage, sdk.CanFullPermissions, sdk.CanSignal, sdk.CanAnswer,
		},
		Executable: "codex",
		Roots:      append(roots(), config),
		// CODEX_* as a whole would take the user's home and credentials too.
		Markers: []string{
			"CODEX_CI", "CODEX_MANAGED_*", "CODEX_SANDBOX*", "CODEX_SESSION_ID", "CODEX_THREAD_ID", "CODEX_VERSION",
		},
	}, nil
}
