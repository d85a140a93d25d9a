package cli

import (
	"strings"

	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/view"
)

func sayPlan(out *printer, p view.Purge) {
	out.say("The plan is to remove %s, %s in all:", text.Count(len(p.Planned), "item"), text.Bytes(p.Bytes))
	for _, item := range p.Planned {
		switch {
		case item.Command != nil:
			out.say("  %8s  its %s in %s, by: %s", text.Bytes(item.Bytes), item.What, item.Path,
				strings.Join(item.Command, " "))
		case item.Target != "":
			out.say("  %8s  %s (%s: only the link, and not %s)", text.Bytes(item.Bytes), item.Path, item.What,
				item.Target)
		default:
			out.say("  %8s  %s (%s)", text.Bytes(item.Bytes), item.Path, item.What)
		}
	}
	sayLeft(out, p)
}

func sayLeft(out *printer, p view.Purge) {
	for _, left := range p.Residual {
		out.say("Residue: %s\n  %s", left.Path, left.Reason)
	}
	if len(p.Shared) > 0 {
		out.say("Traces may stay in %s, listed as \"shared\", which mam leaves alone.",
			text.Count(len(p.Shared), "shared file"))
	}
}

// sayPurged sums up a purge, and returns its exit code.
func sayPurged(out *printer, p view.Purge) Code {
	out.say("Removed %s, %s in all.", text.Count(len(p.Removed), "item"), text.Bytes(p.Bytes))
	for _, item := range p.Removed {
		if item.Target != "" {
			out.say("Of %s only the link is removed: %s stays.", item.Path, item.Target)
		}
	}
	sayLeft(out, p)
	if len(p.Residual) > 0 {
		out.say("Deal with the residue, and run this again.")
		return Residue
	}
	return Done
}
func sayKept(out *printer, kept []purge.Kept) {
	for _, k := range kept {
		out.say("Conversation %s is kept: %s. Erase it with: mam conversation purge %[1]s", k.ID, k.Reason)
	}
}
