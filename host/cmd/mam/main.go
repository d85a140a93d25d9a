// Command mam runs a team of coding agents in herdr or tmux panes.
package main

import (
	"os"
	"runtime/debug"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ui/cli"
	"mam.local/mam/host/internal/ui/doctor"
	"mam.local/mam/sdk/sandbox"
)

func main() {
	sandbox.Main()
	doctor.Probe()
	if len(os.Args) > 1 && (os.Args[1] == proc.SupervisorCommand || os.Args[1] == proc.BacklogCommand) {
		debug.SetGCPercent(60) // each stays all night, and its heap is small enough to collect often
	}
	os.Exit(int(cli.Main(os.Args[1:])))
}
