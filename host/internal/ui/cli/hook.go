package cli

import "github.com/spf13/cobra"

func hookCommand(_ *factory) *cobra.Command { return &cobra.Command{Use: "__hook", Hidden: true} }
