package codex

import (
	"path/filepath"
	"slices"

	"mam.local/mam/sdk"
)

func program(p sdk.Process) string {
	if len(p.Argv) == 0 {
		return ""
	}
	return filepath.Base(p.Argv[0])
}

// commands marks the model's shell commands and their descendants. The rest of
// a pane's processes stay: Codex below its launcher, its tool host, MCP servers.
func commands(processes []sdk.Process) map[int]bool {
	children := map[int][]sdk.Process{}
	for _, p := range processes {
		children[p.Parent] = append(children[p.Parent], p)
	}
	var queue []sdk.Process
	for _, p := range processes {
		if program(p) == "codex" {
			queue = append(queue, slices.DeleteFunc(slices.Clone(children[p.PID]), func(c sdk.Process) bool { return !isCommand(c) })...)
		}
	}
	marked := map[int]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if pid := queue[0].PID; !marked[pid] {
			marked[pid], queue = true, append(queue, children[pid]...)
		}
	}
	return marked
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

func helpers(processes []sdk.Process) []int {
	work := commands(processes)
	var pids []int
	for _, p := range processes[min(1, len(processes)):] {
		if !work[p.PID] {
			pids = append(pids, p.PID)
		}
	}
	return pids
}
