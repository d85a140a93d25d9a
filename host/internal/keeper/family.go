package keeper

import "mam.local/mam/host/internal/proc"

// The hidden first arguments that package proc knows.
const (
	Command           = proc.KeeperCommand
	SupervisorCommand = proc.SupervisorCommand
	DetachedCommand   = proc.DetachedCommand
)

// Family is [proc.Table.Family].
func Family(table proc.Table, root proc.ID) []proc.Info { return table.Family(root) }
