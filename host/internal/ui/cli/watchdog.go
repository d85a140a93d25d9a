package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
)

// watchedVariable hands a watchdog its [charge]. On the command line, a pkill of the one would take the other too.
const watchedVariable = "MAM_WATCHED"

// charge is what a watchdog starts again, with its own environment.
type charge struct {
	Argv  []string `json:"argv"`
	State string   `json:"state"`
}

// watchdogCommand is the hidden command that keeps the supervisor, or one run, alive. It opens nothing.
func watchdogCommand(f *factory) *cobra.Command {
	return &cobra.Command{
		Use:    proc.WatchdogCommand,
		Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var c charge
			if json.Unmarshal([]byte(config.Environ(f.environ).Get(watchedVariable)), &c) != nil || len(c.Argv) < 2 {
				return errors.New("only mam itself starts a watchdog")
			}
			environ := slices.DeleteFunc(slices.Clone(f.environ), func(entry string) bool {
				return strings.HasPrefix(entry, watchedVariable+"=")
			})
			_, err := proc.Partner{Argv: c.Argv, Environ: environ, State: c.State, Warn: f.logLine}.Keep(cmd.Context())
			return err
		},
	}
}

// watched runs the command, and beside a watchdog if it is the supervisor or a run. Such a one is started again
// however it ends, unless it has done its work or a newer mam has shut it out.
func (f *factory) watched(ctx context.Context, run func(context.Context) error) error {
	if len(f.args) == 0 || f.args[0] != proc.SupervisorCommand && f.args[0] != proc.BacklogCommand {
		return run(ctx)
	}
	cfg, err := config.Load(f.environ, "")
	if err != nil {
		return err
	}
	mam := os.Args[0]
	encoded, _ := json.Marshal(charge{Argv: append([]string{mam}, f.args...), State: cfg.Paths.State})
	partner := proc.Partner{
		Argv:    []string{mam, proc.WatchdogCommand},
		Environ: append(slices.Clone(f.environ), watchedVariable+"="+string(encoded)),
		State:   cfg.Paths.State, Warn: f.logLine,
	}
	working, stop := context.WithCancel(ctx)
	var watchdog proc.ID
	var keeping sync.WaitGroup
	keeping.Go(func() {
		var failure error
		watchdog, failure = partner.Keep(working)
		if errors.Is(failure, proc.ErrFolderGone) {
			stop()
		} else if working.Err() == nil {
			f.logLine("%v", failure)
		}
	})
	if f.args[0] == proc.BacklogCommand && cfg.KeepAwake {
		// A run is open work also while it has no job, and so no supervisor.
		go func() {
			if err := proc.KeepAwake(working); err != nil {
				f.logLine("%v", err)
			}
		}()
	}
	err = run(working)
	stop()
	keeping.Wait()
	if ctx.Err() == nil && err == nil || errors.Is(err, registry.ErrSuperseded) {
		watchdog.Signal(syscall.SIGKILL)
	}
	return err
}

// logLine writes to the log of a background process.
func (f *factory) logLine(format string, args ...any) {
	fmt.Fprintf(f.streams.Err, "%s %s\n", time.Now().Format(time.RFC3339), fmt.Sprintf(format, args...))
}
