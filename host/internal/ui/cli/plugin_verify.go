package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/install"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/adapter"
)

type pluginVerifyOptions struct {
	out     *printer
	plugins *adapter.Pool
}

func pluginVerifyCommand(f *factory) *cobra.Command {
	return &cobra.Command{
		Use:     "verify [NAME...]",
		Short:   "Check that the adapters match their pinned checksums, and start",
		Example: "  mam plugin verify\n  mam plugin verify acme",
		RunE: f.configured(ordinary, func(ctx context.Context, c *core.Core, names []string) error {
			return pluginVerifyOptions{out: f.out, plugins: c.Plugins}.run(ctx, names)
		}),
	}
}

func (o pluginVerifyOptions) run(ctx context.Context, names []string) error {
	findings, err := install.Installer{Plugins: o.plugins}.Verify(ctx, names)
	if err != nil {
		return err
	}
	code := Done
	rows := [][]string{{"NAME", "VERSION", "RESULT", "SHA256"}}
	for _, f := range findings {
		result := "ok"
		if !f.OK {
			result = "failed"
			code = Failed
			defer o.out.say("mam: %s", f.Error)
		} else if !f.Pinned {
			result = "ok (shipped, not pinned)"
		}
		rows = append(rows, []string{f.Name, f.Version, result, f.SHA256})
	}
	if err := o.out.print(findings, func(w io.Writer) { table(w, rows) }); err != nil {
		return err
	}
	return code
}
