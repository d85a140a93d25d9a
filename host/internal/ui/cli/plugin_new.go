package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/scaffold"
	"mam.local/mam/host/internal/ground/text"
)

type pluginNewOptions struct {
	out          *printer
	name, folder string
}

func pluginNewCommand(f *factory) *cobra.Command {
	return &cobra.Command{
		Use:   "new NAME [FOLDER]",
		Short: "Write a working adapter project to start from",
		Long: "Write a working adapter project, with its tests and a copy of the SDK, into a new folder: " +
			"NAME-adapter, unless you name one.\n" +
			"It drives the example agent until you point it at yours.",
		Example: "  mam plugin new acme",
		Args:    checked(cobra.RangeArgs(1, 2)),
		RunE: func(_ *cobra.Command, args []string) error {
			o := pluginNewOptions{out: f.out, name: args[0], folder: filepath.Join(f.folder, scaffold.Project(args[0]))}
			if len(args) == 2 {
				o.folder = args[1]
			}
			return o.run()
		},
	}
}

func (o pluginNewOptions) run() error {
	folder, err := filepath.Abs(o.folder)
	if err != nil {
		return err
	}
	if err := scaffold.Write(folder, o.name); err != nil {
		return err
	}
	defer o.out.say("Next: cd %s && go test ./...", text.Quote(folder))
	return o.out.print(struct {
		Name   string `json:"name"`
		Folder string `json:"folder"`
	}{o.name, folder}, line(folder))
}
