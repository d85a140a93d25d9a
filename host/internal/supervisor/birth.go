package supervisor

import (
	"encoding/json"
	"path/filepath"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/ground/proc"
)

// birth is what a supervisor was started from. It is kept in the supervisor's
// own environment, where any command can read it and it cannot go stale.
type birth struct {
	// Path is the name that it was started by, and File is where that led.
	Path       string          `json:"path"`
	File       string          `json:"file"`
	Conditions proc.Conditions `json:"conditions"`
}

const birthVariable = "MAM_SUPERVISOR"

// birthEntry returns the variable for a supervisor that this process starts now.
func birthEntry(program string) string {
	file, _ := filepath.EvalSymlinks(program) // the start itself reports a missing one
	encoded, _ := json.Marshal(birth{Path: program, File: file, Conditions: proc.Present()})
	return birthVariable + "=" + string(encoded)
}

// Outdone reports whether a program, started by this process, would serve better than the holder. So it would if
// the holder's link has been repointed, or if the holder has a low priority or limits that it cannot lift for anyone.
func (h Holder) Outdone(program string) bool {
	var b birth
	if json.Unmarshal([]byte(config.Environ(h.Environ()).Get(birthVariable)), &b) != nil {
		return false
	}
	if file, err := filepath.EvalSymlinks(b.Path); err == nil && file != b.File {
		return true
	}
	// An older program would be replaced in its turn, and so on for ever.
	return b.Conditions.Tighter(proc.Present()) && !h.built.After(builtAt(program))
}
