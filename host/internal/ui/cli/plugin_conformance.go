package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	_ "github.com/mattn/go-sqlite3" // A fixture's .sql files run on it.
	"github.com/spf13/cobra"

	"mam.local/mam/sdk/adaptertest"
)

type pluginTestOptions struct {
	fixture string
	// hasFixture tells an empty --fixture, as from a script's unset variable, from none.
	hasFixture bool

	out *printer
}

func pluginTestCommand(f *factory) *cobra.Command {
	o := pluginTestOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "test BINARY",
		Short: "Run the conformance suite on an adapter, in any language",
		Long: "Run the conformance suite on an adapter, in the sandbox and against scratch homes. " +
			"The agent itself is never run.\n" +
			"Most checks need a fixture, which holds screens and says how a conversation is stored. " +
			"Exits 1 if a check fails.",
		Example: "  mam plugin test bin/mam-plugin-acme --fixture testdata",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.hasFixture = cmd.Flags().Changed("fixture")
			return o.run(cmd.Context(), args[0])
		},
	}
	cmd.Flags().StringVar(&o.fixture, "fixture", "",
		"read the screens, and the templates of the agent's files, from `DIR`")
	return cmd
}

func (o pluginTestOptions) run(ctx context.Context, binary string) (err error) {
	var fixture adaptertest.Fixture
	if o.hasFixture {
		fixture, err = adaptertest.Load(o.fixture)
		if err != nil {
			return err
		}
	}
	results := adaptertest.Check(ctx, binary, fixture)
	if err := ctx.Err(); err != nil {
		return err
	}
	return printChecks(o.out, results)
}

func printChecks(out *printer, results []adaptertest.Result) error {
	tally := map[adaptertest.Status]int{}
	for _, r := range results {
		tally[r.Status]++
	}
	err := out.print(results, func(w io.Writer) {
		for _, r := range results {
			fmt.Fprintf(w, "%-8s %s", r.Status, r.Name)
			if r.Detail != "" {
				fmt.Fprint(w, ": ", strings.ReplaceAll(r.Detail, "\n", "\n           "))
			}
			if r.Change != "" {
				fmt.Fprintf(w, "\n           Change %s.", r.Change)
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
