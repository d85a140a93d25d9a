// Package cli is the command line: it parses a call, hands it to the operations, and prints what they return.
// Results go to stdout, progress and hints to stderr.
//
// A command is one file, named after it, and one line in the list in root.go or in its family's file. The file has
// an options struct, which holds the command's flags and just the parts that it uses; a constructor, which declares
// the flags and fills in those parts from the factory; and a run method. job_cancel.go is a short one to copy.
package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/keeper"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ground/proc"
)

// Call is one run of the command line, with all that it takes from its process.
type Call struct {
	Args    []string
	Environ []string
	Streams Streams
	// Connect opens the registry and wires the parts, for a command that needs them.
	Connect func(*core.Core, context.Context) error
}

// Main runs mam as this process, and returns its exit code.
func Main(args []string) Code {
	call := Call{
		Args:    args,
		Environ: config.Environ(os.Environ()).Anchored(),
		Streams: ownStreams(),
		Connect: (*core.Core).Connect,
	}
	if len(args) == 2 && args[0] == proc.KeeperCommand {
		return finish(&printer{stdout: os.Stdout, stderr: os.Stderr}, keeper.Keep(args[1], call.Environ))
	}
	proc.WithholdDescriptors()
	ctx, stop := proc.Interruptible()
	defer stop()
	return call.Run(ctx)
}

// Run runs the command that the arguments name, and returns its exit code.
func (c Call) Run(ctx context.Context) Code {
	f := newFactory(c)
	root := rootCommand(f)
	root.SetArgs(append([]string{}, f.args...)) // for nil, cobra would read the process's own
	if len(f.args) > 0 && strings.HasPrefix(f.args[0], cobra.ShellCompRequestCmd) {
		completeFlags(f, root)
	}
	code := finish(f.out, proc.Interruption(ctx, f.watched(ctx, root.ExecuteContext)))
	if err := f.close(ctx); err != nil && code == Done {
		f.out.warn("%v", err)
	}
	return code
}

// Commands returns the tree of commands, for documenting it.
func Commands() *cobra.Command { return rootCommand(newFactory(Call{})) }
