package job

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strings"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/sdk"
)

// Denials is what a job remembers of the denials that its agent has recorded, which every look repeats.
type Denials struct {
	// Seen holds a mark for each of the latest. It is no list, so that a job stays comparable.
	Seen   string `json:"seen,omitempty"`
	Logged int    `json:"logged,omitempty"`
}

const (
	// mostDenials are logged for one job.
	mostDenials = 50
	markLength  = len("0a1b2c3d ")
	// A denial is a line of the host's in the log, so that it also reaches the sender of a remote job.
	deniedPrefix, deniedSeparator = "denied: ", " — "
)

// NoteDenials logs each denial that belongs to the job, once. Those that are there before its delivery do not.
func (c *Change) NoteDenials(denials []sdk.Denial) {
	for _, d := range denials {
		mark := fmt.Sprintf("%08x ", crc32.ChecksumIEEE([]byte(d.ID)))
		if !c.mayOwn(d) || strings.Contains(c.Denials.Seen, mark) {
			continue
		}
		seen := c.Denials.Seen + mark
		c.Denials.Seen = seen[max(0, len(seen)-2*sdk.MaxDenials*markLength):]
		if !c.Delivered.IsZero() {
			c.logDenial(d)
		}
	}
}

// mayOwn is true of a denial with no time, which only its coming after the delivery ties to the job.
func (j Job) mayOwn(d sdk.Denial) bool {
	if d.At.IsZero() {
		return true
	}
	over := cmp.Or(j.Finish.Reported, j.Ended)
	return !j.Delivered.IsZero() && d.At.After(j.Delivered) && (over.IsZero() || d.At.Before(over))
}

func (c *Change) logDenial(d sdk.Denial) {
	switch {
	case c.Denials.Logged > mostDenials:
		return
	case c.Denials.Logged == mostDenials:
		c.Note(fmt.Sprintf("the agent has been denied more than %d times, and the rest are not logged", mostDenials))
	default:
		what := strings.ReplaceAll(text.Line(d.What, 160), deniedSeparator, " - ")
		c.Note(deniedPrefix + what + deniedSeparator + text.Line(d.Reason, 240))
	}
	c.Denials.Logged++
}

// Denial returns what an event says that the agent was denied, and why.
func (e Event) Denial() (what, reason string, ok bool) {
	rest, denied := strings.CutPrefix(e.Detail, deniedPrefix)
	if !denied || e.Kind != Progress || e.Data.Source != ByHost {
		return "", "", false
	}
	what, reason, _ = strings.Cut(rest, deniedSeparator)
	return what, reason, true
}
