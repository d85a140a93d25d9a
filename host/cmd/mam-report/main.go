// Command mam-report is `mam report` without the rest of mam, whose libraries take longer to initialise than a
// report takes to make. mam hands it the calls that briefs ask for, and those of agents' hooks: see
// handover_linux.go there.
//
// Build it with the tag noserve, which leaves gRPC out of the SDK, and a parser out of package text.
//
// It is too short-lived to ask for its container's share of the cores.
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"mam.local/mam/host/internal/edge/spool"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/report"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == spool.HookCommand {
		spool.Spool(os.Getenv(spool.Variable)).Call(context.Background(), os.Args[2:], os.Stdin, os.Stdout)
		return
	}
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, text.Clean("mam: "+err.Error()))
		os.Exit(1)
	}
}

var errUsage = errors.New("mam-report is a part of mam, which runs it: see `mam report --help`")

func run(ctx context.Context, args []string) error {
	if len(args) < 3 || args[0] != "report" {
		return errUsage
	}
	o := report.Options{Mailbox: args[1], Event: args[2], Stdin: os.Stdin}
	flags := flag.NewFlagSet("report", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&o.Detail, "detail", "", "")
	flags.StringVar(&o.File, "file", "", "")
	if err := flags.Parse(args[3:]); err != nil || flags.NArg() > 0 {
		return errUsage
	}
	// Catching signals takes two more threads, which only a report that may wait has a use for.
	if o.MayWait() {
		ctx, _ = proc.Interruptible()
	}
	receipt, err := o.Run(ctx)
	if err != nil {
		return proc.Interruption(ctx, err)
	}
	_, err = fmt.Println(text.Clean(receipt.Words))
	return err
}
