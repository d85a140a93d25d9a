package job

import (
	"fmt"
	"time"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

const (
	// haltGap is how long an agent gets to show the effect of a stroke that ends its sub-agents,
	// unless that could make it quit.
	haltGap = time.Second
	// wakeUp is how long an agent may take to begin a turn about background work that has ended.
	wakeUp = 2 * time.Second
	// haltPatience stands for interruptPatience once there is background work to end too.
	haltPatience = time.Minute
)

// windDown ends the work of a cancelled job: its agent's turn, its sub-agents, and then its commands.
func (c *Change) windDown(look session.Look, own bool) Move {
	d := &c.Delivery
	sinceKey, patience := c.Now.Wall.Sub(d.LastKey), interruptPatience
	if d.Stirred {
		patience = haltPatience
	}
	// What was running when commands were last ended, with no key since, has been spared: it serves others too.
	from := c.Delivered
	if d.Stirred && d.Presses == 0 {
		from = d.LastKey
	}
	left := len(look.StartedSince(from)) > 0
	switch {
	case look.Drift != "":
	case c.Now.Wall.Sub(c.Ended) > patience:
		c.noteUnstopped(look)
	case look.CanHalt():
		return c.halt(look.Halt)
	case look.Busy() && (d.Presses > 0 || d.Stirred) && sinceKey < interruptGap:
		return Wait
	case look.Busy():
		return c.press(Interrupt)
	case own:
		return c.press(ClearOwnLine)
	case !look.AtPrompt(), look.NeedsHalt(), !d.Taken && c.Now.Wall.Sub(c.Delivered) < 2*echo:
		// An agent that looks idle may not have drawn the pointer yet.
		return Wait
	case left && sinceKey >= echo:
		d.LastKey, d.Presses, d.Stirred = c.Now.Wall, 0, true
		c.Note("ending the commands that the job left running")
		return EndCommands
	case left, d.Stirred && sinceKey < wakeUp:
		return Wait
	}
	d.Interrupt = false
	return Wait
}

func (c *Change) halt(stroke sdk.Stroke) Move {
	d, gap := &c.Delivery, haltGap
	if stroke.Key == sdk.KeyCtrlC || stroke.Line != "" {
		gap = interruptGap
	}
	if (d.Presses > 0 || d.Stirred) && c.Now.Wall.Sub(d.LastKey) < gap {
		return Wait
	}
	d.LastKey, d.Presses, d.Stirred = c.Now.Wall, 1, true
	return Halt
}

func (c *Change) noteUnstopped(look session.Look) {
	var why string
	switch {
	case look.NeedsHalt() && look.HasDraft():
		why = "its sub-agents run on, since its input box holds a draft"
	case look.State == sdk.StateBlocked:
		why = "it is waiting at a dialog"
	case look.Busy(), look.NeedsHalt():
		why = "it is still at work"
	default:
		return
	}
	c.Notify(fmt.Sprintf("the agent could not be stopped: %s. See with: mam attach %s", why, c.To))
}
