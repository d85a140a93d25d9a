package keeper

import "mam.local/mam/host/internal/proc"

// The hidden first arguments that package proc knows.
const (
	Command           = proc.KeeperCommand
	SupervisorCommand = proc.SupervisorCommand
	DetachedCommand   = proc.DetachedCommand
)
