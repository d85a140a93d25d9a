// Package claude is mam's adapter for Claude Code. It owns all that mam knows
// about that agent: its flags, its screens, and the records in its home. The
// behaviour that it relies on was measured with version 2.1.358.
package claude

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
		Name:          "claude",
		Version:       "1.2.0",
		TestedVersion: "2.1.358",
		Capabilities: []sdk.Capability{
			sdk.CanList, sdk.CanPurge, sdk.CanUsage, sdk.CanFullPermissions, sdk.CanSignal, sdk.CanAnswer,
		},
		Executable: "claude",
		Roots:      roots(),
		// CLAUDE_* as a whole would take the user's settings and credentials too.
		Markers: []string{
			"AI_AGENT", "CLAUDECODE", "CLAUDE_EFFORT", "CLAUDE_ENV_FILE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR",
			"CLAUDE_CODE_CHILD_*", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_MESSAGING_*",
			"CLAUDE_CODE_PERSONS_COREDUMP_FILTER", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_SESSION_ID",
			"CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
		},
	}, nil
}
