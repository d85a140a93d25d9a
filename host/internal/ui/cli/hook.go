package cli

import (
	"github.com/spf13/cobra"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/spool"
)

func hookCommand(f *factory) *cobra.Command {
	return &cobra.Command{
		Use:                spool.HookCommand,
		Hidden:             true,
		DisableFlagParsing: true,
		Run: func(cmd *cobra.Command, args []string) {
			own := spool.Spool(config.Environ(f.environ).Get(spool.Variable))
			own.Call(cmd.Context(), args, f.streams.In, f.streams.Out)
		},
	}
}
