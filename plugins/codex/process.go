package codex

import (
	"path/filepath"
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
)

func program(p sdk.Process) string {
	if len(p.Argv) == 0 {
		return ""
	}
	return filepath.Base(p.Argv[0])
}

// helpers are all the descendants but the model's shell commands and theirs:
// Codex below its launcher, its tool host, MCP servers.
func helpers(processes []sdk.Process) []int {
	return holder.Helpers(processes, func(p, parent sdk.Process) bool {
		// With no sandbox, or with macOS's, a command may have no wrapper left to know it by.
		// But Codex takes each off its own terminal, which the helpers keep.
		return program(parent) == "codex" && (p.Terminal != parent.Terminal || isCommand(p))
	})
}

func isCommand(p sdk.Process) bool {
	switch program(p) {
	case "codex-linux-sandbox", "bwrap", "sandbox-exec":
		return true
	case "sh", "bash", "zsh":
		return slices.Contains(p.Argv, "-lc") || slices.Contains(p.Argv, "-c")
	}
	return slices.Contains(p.Argv, "--sandbox-policy-cwd")
}
