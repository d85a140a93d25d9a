package cli

import (
	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
)

func (a *app) superviseCommand() *cobra.Command {
	return &cobra.Command{
		Use:    proc.SupervisorCommand,
		Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			a.Core, err = core.New(a.environ, git.Place{}, a.stderr)
			if err != nil {
				return err
			}
			if err := a.Connect(cmd.Context()); err != nil {
				return err
			}
			return a.Supervise(cmd.Context())
		},
	}
}
