package core

import (
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/git"
)

// Setup is how this caller wants a new checkout prepared.
func (c *Core) Setup() git.Setup { return launch.Setup(c.Config, c.environ) }
