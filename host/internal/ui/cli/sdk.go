package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	_ "github.com/mattn/go-sqlite3" // A fixture's .sql files run on it.
	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/scaffold"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/sdk/adaptertest"
)

func (a *app) pluginNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new NAME [FOLDER]",
		Short: "Write a working adapter project to start from",
		Long: "Write a working adapter project, with its tests and a copy of the SDK, into a new folder: " +
			"NAME-adapter, unless you name one.\n" +
			"It drives the example agent until you point it at yours.",
		Example: "  mam plugin new acme",
		Args:    checked(cobra.RangeArgs(1, 2)),
		RunE: func(_ *cobra.Command, args []string) error {
			name, folder := args[0], filepath.Join(a.workspace, scaffold.Project(args[0]))
			if len(args) == 2 {
				folder = args[1]
			}
			folder, err := filepath.Abs(folder)
			if err != nil {
				return err
			}
			if err := scaffold.Write(folder, name); err != nil {
				return err
			}
			defer a.say("Next: cd %s && go test ./...", text.Quote(folder))
			return a.print(struct {
				Name   string `json:"name"`
				Folder string `json:"folder"`
			}{name, folder}, line(folder))
		},
	}
}

func (a *app) pluginTestCommand() *cobra.Command {
	var folder string
	cmd := &cobra.Command{
		Use:   "test BINARY",
		Short: "Run the conformance suite on an adapter, in any language",
		Long: "Run the conformance suite on an adapter, in the sandbox and against scratch homes. " +
			"The agent itself is never run.\n" +
			"Most checks need a fixture, which says how the agent stores a conversation. Exits 1 if a check fails.",
		Example: "  mam plugin test bin/mam-plugin-acme --fixture testdata/conformance",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var fixture adaptertest.Fixture
			if cmd.Flags().Changed("fixture") {
				fixture, err = adaptertest.Load(folder)
				if err != nil {
					return err
				}
			}
			results := adaptertest.Check(cmd.Context(), args[0], fixture)
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			return a.printChecks(results)
		},
	}
	cmd.Flags().StringVar(&folder, "fixture", "", "read the templates of the agent's files from `DIR`")
	return cmd
}

func (a *app) printChecks(results []adaptertest.Result) error {
	tally := map[adaptertest.Status]int{}
	for _, r := range results {
		tally[r.Status]++
	}
	err := a.print(results, func(w io.Writer) {
		for _, r := range results {
			fmt.Fprintf(w, "%-8s %s", r.Status, r.Name)
			if r.Detail != "" {
				fmt.Fprint(w, ": ", strings.ReplaceAll(r.Detail, "\n", "\n           "))
			}
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "%d passed, %d failed, %d skipped\n", tally[adaptertest.Passed], tally[adaptertest.Failed],
			tally[adaptertest.Skipped])
	})
	if err == nil && tally[adaptertest.Failed] > 0 {
		return Failed
	}
	return err
}
