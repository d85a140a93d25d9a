package proc

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

// Interruptible returns a context that the first signal ends. A second signal kills.
func Interruptible() (context.Context, context.CancelFunc) {
	ending := []os.Signal{syscall.SIGTERM}
	// A reader that has gone must not keep a command from finishing its work.
	harmless := []os.Signal{syscall.SIGPIPE}
	// nohup, and a script's &, ask for these to be ignored.
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			harmless = append(harmless, sig)
		} else {
			ending = append(ending, sig)
		}
	}
	// They are caught, since a multiplexer that this command starts would go on ignoring them in every pane.
	signal.Notify(make(chan os.Signal, 1), harmless...)
	ctx, stop := signal.NotifyContext(context.Background(), ending...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// Interruption returns err, or the signal in place of an error that says only that such a context has ended.
func Interruption(ctx context.Context, err error) error {
	if ctx.Err() == nil || !errors.Is(err, context.Canceled) {
		return err
	}
	if cause := context.Cause(ctx); !strings.Contains(err.Error(), cause.Error()) {
		return cause
	}
	return err
}
