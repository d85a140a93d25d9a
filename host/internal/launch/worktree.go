package launch

import (
	"mam.local/mam/config"
	"mam.local/mam/host/internal/git"
)

// Setup is how a caller's settings want a new checkout prepared.
func Setup(cfg config.Config, environ config.Environ) git.Setup {
	return git.Setup{Copy: cfg.WorktreeCopy, Command: cfg.WorktreeSetup, Path: environ.Get("PATH"), Timeout: cfg.ValidateTimeout}
}
