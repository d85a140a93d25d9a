// Command mam runs a team of coding agents in herdr or tmux panes.
package main

import (
	"os"

	"mam.local/mam/host/internal/ui/cli"
	"mam.local/mam/host/internal/ui/doctor"
	"mam.local/mam/sdk/sandbox"
)

func main() {
	sandbox.Main()
	doctor.Probe()
	os.Exit(int(cli.Main(os.Args[1:])))
}
