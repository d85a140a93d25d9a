package cli

import (
	"os"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/ui/report"
)

func (a *app) reportCommand() *cobra.Command {
	o := report.Options{Stdin: os.Stdin}
	cmd := &cobra.Command{
		Use:   "report MAILBOX EVENT",
		Short: "Report on a job, as its agent",
		Long: "Report on a job, as its agent. EVENT is started, progress, permission_required, question, " +
			"completed or error.\n" +
			"A job ends once: a later report is refused with exit 1, and kept in its log.",
		Example: `  mam report .mam/jobs/0a1b2c3d started
  mam report .mam/jobs/0a1b2c3d completed --detail "added the test" --file answer.md`,
		Args: checked(cobra.ExactArgs(2)),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Mailbox, o.Event = args[0], args[1]
			receipt, err := o.Run(cmd.Context())
			if err != nil {
				return err
			}
			return a.print(receipt.Event, line(receipt.Words))
		},
	}
	cmd.Flags().StringVar(&o.Detail, "detail", "", "a short `TEXT`")
	cmd.Flags().StringVar(&o.File, "file", "",
		"the `FILE` that holds the result, or - for standard input (default: the mailbox's result.md)")
	return cmd
}
