package cli

import (
	"github.com/spf13/cobra"
)

func taskCommand(f *factory) *cobra.Command {
	return family("task", "Keep a backlog of tasks, and have agents take each to a reviewed, tested commit",
		`  mam task add "make the parser accept tabs"
  mam task list`,
		taskRunCommand(f),
		taskWaitCommand(f),
		taskStopCommand(f),
		taskLandCommand(f),
		taskListCommand(f),
	)
}
