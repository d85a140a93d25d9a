package cli

import (
	"github.com/spf13/cobra"
)

// version is set by the linker.
var version = "dev"

func versionCommand(f *factory) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print mam's version",
		Example: "  mam version",
		Args:    noArgs,
		RunE: func(*cobra.Command, []string) error {
			return f.out.print(struct {
				Version string `json:"version"`
			}{version}, line("mam "+version))
		},
	}
}
