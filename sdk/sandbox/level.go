package sandbox

import (
	"fmt"
	"strings"
)

// Level is what is really in force around one plugin process.
type Level struct {
	// Landlock is the ABI version reached, or zero.
	Landlock int  `json:"landlock"`
	Seccomp  bool `json:"seccomp"`
	Seatbelt bool `json:"seatbelt"`
	// Reason says why a part is missing.
	Reason string `json:"reason,omitempty"`
}

// Full reports whether every part that this system should have is in force.
func (l Level) Full() bool { return l.Seatbelt || l.Landlock > 0 && l.Seccomp }

// String reads "landlock 7 + seccomp", "seatbelt" or "none (the reason)".
func (l Level) String() string {
	var parts []string
	if l.Landlock > 0 {
		parts = append(parts, fmt.Sprintf("landlock %d", l.Landlock))
	}
	if l.Seccomp {
		parts = append(parts, "seccomp")
	}
	if l.Seatbelt {
		parts = append(parts, "seatbelt")
	}
	text := "none"
	if len(parts) > 0 {
		text = strings.Join(parts, " + ")
	}
	if l.Reason != "" {
		text += " (" + l.Reason + ")"
	}
	return text
}
