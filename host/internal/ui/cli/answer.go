package cli

import "github.com/spf13/cobra"

func answerCommand(_ *factory) *cobra.Command { return &cobra.Command{Use: "answer", Hidden: true} }
