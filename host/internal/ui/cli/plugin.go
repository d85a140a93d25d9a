package cli

import (
	"github.com/spf13/cobra"
)

func pluginCommand(f *factory) *cobra.Command {
	return family("plugin", "Look after the agents' adapters", "  mam plugin list",
		pluginListCommand(f),
		pluginNewCommand(f),
		pluginTestCommand(f),
		pluginInstallCommand(f),
		pluginUpgradeCommand(f),
		pluginRollbackCommand(f),
		pluginRemoveCommand(f),
		pluginVerifyCommand(f),
	)
}
