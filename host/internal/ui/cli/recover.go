package cli

import "github.com/spf13/cobra"

func recoverCommand(_ *factory) *cobra.Command { return &cobra.Command{Use: "recover", Hidden: true} }
