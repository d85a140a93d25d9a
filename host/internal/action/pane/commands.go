package pane

import (
	"slices"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
)

// commands groups an agent's descendants by the topmost process above each that is no helper.
// An orphan counts as a command whatever the adapter says, since no adapter can tell whose it was.
func commands(family []proc.Info, helpers []int) []session.Command {
	byPID := make(map[int]proc.Info, len(family))
	for _, p := range family {
		byPID[p.PID] = p
	}
	var found []session.Command
	places := map[int]int{}
	for _, p := range family[1:] {
		var top proc.Info
		// The count ends the walk should reused pids form a circle.
		for at, n := p, 0; at.PID != 0 && at.PID != family[0].PID && n < len(family); n++ {
			parent, known := byPID[at.Parent]
			if !known || !slices.Contains(helpers, at.PID) {
				top = at
			}
			at = parent
		}
		if top.PID == 0 {
			continue
		}
		if _, begun := places[top.PID]; !begun {
			places[top.PID] = len(found)
			found = append(found, session.Command{Started: top.Started})
		}
		command := &found[places[top.PID]]
		command.Processes = append(command.Processes, p.ID)
	}
	return found
}
