package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/rule/job"
)

// reportCommand reads no settings and opens no registry: it has to work inside an agent's sandbox.
func (a *app) reportCommand() *cobra.Command {
	var report mailbox.Report
	var file string
	cmd := &cobra.Command{
		Use:   "report MAILBOX EVENT",
		Short: "Report on a job, as its agent",
		Long: "Report on a job, as its agent. EVENT is started, progress, permission_required, question, " +
			"completed or error.\n" +
			"A job ends once: a later report is refused with exit 1, and kept in its log.",
		Example: `  mam report .mam/jobs/0a1b2c3d started
  mam report .mam/jobs/0a1b2c3d completed --detail "added the test" --file answer.md`,
		Args: checked(cobra.ExactArgs(2)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			report.Kind, err = job.ParseKind(args[1])
			if err != nil {
				return err
			}
			if file != "" {
				if !report.Kind.Ends() {
					return errors.New("--file goes with completed or error: use --detail for other events")
				}
				report.Result, err = readFile(cmd.Context(), file, job.MaxResult)
				if err != nil {
					return fmt.Errorf("read the result: %w; nothing was reported, "+
						"so write that file or leave out --file, and report again", err)
				}
			}
			box, err := mailbox.OpenPath(mailbox.Locate(args[0]))
			if err != nil {
				return err
			}
			defer box.Close()
			e, err := box.Report(report)
			if err != nil {
				return err
			}
			e.Data.Result = ""
			outcome := fmt.Sprintf("%s is recorded", e.Kind)
			if _, asks := e.AsksForTime(); asks {
				outcome = "the request is recorded; the answer and the deadline will be in job.json in the mailbox"
				if card, answered := box.AwaitAnswer(cmd.Context(), e); answered {
					outcome = fmt.Sprintf("%s; %s are left", card.Answer, time.Until(card.Deadline).Round(time.Second))
				}
			}
			return a.print(e, line(fmt.Sprintf("job %s: %s", e.JobID, outcome)))
		},
	}
	cmd.Flags().StringVar(&report.Detail, "detail", "", "a short `TEXT`")
	cmd.Flags().StringVar(&file, "file", "",
		"the `FILE` that holds the result, or - for standard input (default: the mailbox's result.md)")
	return cmd
}
