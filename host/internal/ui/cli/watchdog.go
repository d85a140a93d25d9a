package cli

import "github.com/spf13/cobra"

func watchdogCommand(_ *factory) *cobra.Command {
	return &cobra.Command{Use: "__watchdog", Hidden: true}
}
