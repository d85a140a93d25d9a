package holder

import "mam.local/mam/sdk"

// Helpers returns what [sdk.Observation] calls helpers: all of a pane's processes after
// the first, but for the model's commands and their descendants. isCommand recognises a
// command by itself and its parent, which is zero if that is not in the pane.
func Helpers(processes []sdk.Process, isCommand func(p, parent sdk.Process) bool) []int {
	byPID := make(map[int]sdk.Process, len(processes))
	for _, p := range processes {
		byPID[p.PID] = p
	}
	works := func(p sdk.Process) bool {
		// The count ends the walk should reused pids form a circle.
		for n := 0; p.PID != 0 && p.PID != processes[0].PID && n < len(processes); n++ {
			parent := byPID[p.Parent]
			if isCommand(p, parent) {
				return true
			}
			p = parent
		}
		return false
	}
	var pids []int
	for _, p := range processes[min(1, len(processes)):] {
		if !works(p) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}
