package cli

import (
	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/report"
	"mam.local/mam/host/internal/ui/view"
)

// reportCommand is the whole command. mam-report answers the calls that briefs ask for in the same way.
func reportCommand(f *factory) *cobra.Command {
	o := report.Options{Stdin: f.streams.In}
	events := view.All(job.Reportable, func(kind job.Kind) string { return string(kind) })
	cmd := &cobra.Command{
		Use:   "report MAILBOX EVENT",
		Short: "Report on a job, as its agent",
		Long: "Report on a job, as its agent. EVENT is started, progress, permission_required, question, " +
			"completed or error.\n" +
			"A job ends once: a later report is refused with exit 1, and kept in its log.",
		Example: `  mam report .mam/jobs/0a1b2c3d started
  mam report .mam/jobs/0a1b2c3d completed --detail "added the test" --file answer.md`,
		Args: checked(cobra.ExactArgs(2)),

		ValidArgsFunction: at(1, words(events...)),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Mailbox = args[0]
			o.Event = args[1]
			receipt, err := o.Run(cmd.Context())
			if err != nil {
				return err
			}
			if f.out.json && len(receipt.Notes) > 0 {
				f.out.say("%s", receipt.Words)
			}
			return f.out.print(receipt.Event, line(receipt.Words))
		},
	}
	cmd.Flags().StringVar(&o.Detail, "detail", "", "a short `TEXT`")
	cmd.Flags().StringVar(&o.File, "file", "",
		"the `FILE` that holds the result, or - for standard input (default: the mailbox's result.md)")
	return cmd
}
