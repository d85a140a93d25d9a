package cli

import (
	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ui/mcp"
)

// mcpCommand leaves the settings to each call, so that a mistake in them reaches the agent as a tool's error.
func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve this workspace's jobs and loops to an agent, over MCP on standard input and output",
		Long: "Serve this workspace's jobs and loops to an agent, over MCP on standard input and output.\n" +
			"mam offers it to the agents that it starts. Give this command to one that you start yourself.",
		Example: "  mam mcp --workspace ~/project",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			place, err := git.Locate(a.workspace)
			if err != nil {
				return err
			}
			return mcp.Server{Environ: a.environ, Place: place, Version: version, Log: a.stderr}.Serve(cmd.Context())
		},
	}
}
