package spool

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/ground/bell"
	"mam.local/mam/sdk"
)

// HookCommand is the hidden command that an agent's hooks run. It takes one argument, tell or ask.
const HookCommand = "__hook"

const ask = "ask"

// Hook returns the commands that call [Spool.Call] in a mam at this path.
func Hook(mam string) sdk.Hook {
	return sdk.Hook{Tell: []string{mam, HookCommand, "tell"}, Ask: []string{mam, HookCommand, ask}}
}

const (
	replyPoll = 50 * time.Millisecond
	// unheardWait lets a hook outlast a supervisor that is killed and comes back.
	unheardWait = 8 * time.Second
)

// Call is the whole of the hook command. It has no error, since an agent would show one or stop for it.
func (s Spool) Call(ctx context.Context, args []string, in io.Reader, out io.Writer) {
	payload, _ := io.ReadAll(io.LimitReader(in, sdk.MaxPayload))
	_, _ = io.Copy(io.Discard, in) // or the agent's write would fail
	if s == "" {
		return
	}
	// With no listener nobody would let the hook go, and its agent may show no dialog until then.
	asks := len(args) == 1 && args[0] == ask && bell.Heard(s.bell())
	var signal sdk.Signal
	var held *os.File
	err := s.change(ctx, func(l *log) {
		l.last++
		signal = sdk.Signal{ID: l.last, At: time.Now(), Payload: payload}
		if asks && l.waiting() < sdk.MaxSignals {
			held = hold(s.waitOf(signal.ID))
			signal.Waiting = held != nil
		}
		l.signals = append(l.signals, signal)
		l.trim()
	})
	defer held.Close()
	bell.Ring(s.bell())
	if err == nil && signal.Waiting {
		_, _ = out.Write(s.await(ctx, signal.ID))
	}
}

func hold(path string) *os.File {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil && unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		file.Close()
		return nil
	}
	return file
}

func (s Spool) await(ctx context.Context, id sdk.SignalID) []byte {
	// Polls are counted, since the clock would also count a machine's sleep.
	for unheard := time.Duration(0); ; time.Sleep(replyPoll) {
		unheard += replyPoll
		if bell.Heard(s.bell()) {
			unheard = 0
		}
		if unheard > unheardWait || ctx.Err() != nil {
			s.LetGo(id) // a reply may still get there first
		}
		dismissed := !exists(s.waitOf(id))
		if reply, err := os.ReadFile(s.replyTo(id)); dismissed || !errors.Is(err, os.ErrNotExist) {
			return reply
		}
	}
}
