package cli

import (
	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ui/mcp"
)

// mcpCommand leaves the settings to each call, so that a mistake in them reaches the agent as a tool's error.
func mcpCommand(f *factory) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve this workspace's jobs, loops and tasks to an agent, over MCP on standard input and output",
		Long: "Serve this workspace's jobs, loops and tasks to an agent, over MCP on standard input and output.\n" +
			"mam offers it to the agents that it starts. Give this command to one that you start yourself.",
		Example: "  mam mcp --workspace ~/project",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			place, err := git.Locate(f.folder)
			if err != nil {
				return err
			}
			server := mcp.Server{
				Version: version,
				Open:    func() (*core.Core, error) { return core.New(f.environ, place, f.streams.Err) },
				Connect: f.connect,
			}
			return server.Serve(cmd.Context(), f.streams.In, f.streams.Out)
		},
	}
}
