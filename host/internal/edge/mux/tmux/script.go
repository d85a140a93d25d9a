package tmux

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"mam.local/mam/host/internal/edge/mux"
)

const (
	answerTimeout = 4 * time.Second
	// lineTimeout is added for each line, since the server prints nothing until it has run them all.
	lineTimeout = 20 * time.Millisecond
	// The server holds the client's pipes, so a frozen one keeps them open after
	// the client has been killed.
	pipeTimeout = time.Second
)

// errServerLeft says that the server exited during a call, which may have taken effect.
var errServerLeft = errors.New("the server exited")

// A script is tmux commands, sent on the client's stdin. Unlike a command line it
// has no length limit, a failed line spares the others, and a server that thaws
// after its client has given up never gets to read it.
type script struct {
	text bytes.Buffer
	// mark begins each record in the output. No screen can know it beforehand.
	mark string
	// environ, unless nil, lets the client start a server with that environment.
	environ []string
}

func newScript() *script { return &script{mark: rand.Text()} }

func (s *script) line(format string, args ...any) {
	fmt.Fprintf(&s.text, format+"\n", args...)
}

// record is the argument that makes a printing command begin a record.
func (s *script) record(format string) string { return quote(s.mark + format) }

func (s *script) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.environ != nil {
		return mux.BoundStart(ctx)
	}
	lines := bytes.Count(s.text.Bytes(), []byte("\n"))
	return context.WithTimeout(ctx, answerTimeout+time.Duration(lines)*lineTimeout)
}

// reply is what a script that ran to its end printed.
type reply struct {
	records []string
	// complaint is what the lines that failed said.
	complaint string
}

// first returns the first line of the first record.
func (r reply) first() string {
	if len(r.records) == 0 {
		return ""
	}
	line, _, _ := strings.Cut(r.records[0], "\n")
	return line
}

func (t *Tmux) run(ctx context.Context, s *script) (reply, error) {
	bounded, cancel := s.bound(ctx)
	defer cancel()

	args := []string{"-u", "-S", t.server.Socket}
	if s.environ != nil {
		args = append(args, "start-server", ";")
	}
	s.line("display-message -p %s", s.record("end"))
	var stdout, stderr strings.Builder
	client := exec.CommandContext(bounded, t.server.Program, append(args, "source-file", "-")...)
	client.Dir, client.Env, client.WaitDelay = "/", s.environ, pipeTimeout
	// A hang-up or a Ctrl-C is for mam to weigh, and must not cut a call short.
	client.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	client.Stdin, client.Stdout, client.Stderr = &s.text, &stdout, &stderr
	err := client.Run()

	complaint := strings.TrimSpace(stderr.String())
	if output, _, complete := strings.Cut(stdout.String(), s.mark+"end\n"); complete {
		return reply{records: strings.Split(output, s.mark)[1:], complaint: complaint}, nil
	}
	switch {
	case s.environ != nil && errors.Is(bounded.Err(), context.DeadlineExceeded):
		err = mux.ErrSlowStart
	case ctx.Err() != nil:
		err = ctx.Err()
	case bounded.Err() != nil:
		err = mux.ErrNoAnswer
	case client.Process == nil:
		err = fmt.Errorf("%w: %w", mux.ErrUnreachable, err)
	case containsAny(complaint, "no server running", "error connecting to", "protocol version mismatch"):
		err = fmt.Errorf("%w: %s", mux.ErrUnreachable, complaint)
	case complaint == "" || containsAny(complaint, "server exited", "lost server"):
		err = errServerLeft
	default:
		err = fmt.Errorf("%s (mam needs tmux 3.2 or later)", complaint)
	}
	return reply{}, fmt.Errorf("tmux at %s: %w", t.server.Socket, err)
}

// leftIsUnreachable is for calls whose effect, if any, ends with the server.
func leftIsUnreachable(err error) error {
	if errors.Is(err, errServerLeft) {
		return fmt.Errorf("%w: %w", mux.ErrUnreachable, err)
	}
	return err
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// quote makes any bytes one argument in tmux's command language.
func quote(text string) string {
	var quoted strings.Builder
	quoted.WriteByte('"')
	for _, b := range []byte(text) {
		if b < ' ' || b >= '~' || b == '"' || b == '\\' || b == '$' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	quoted.WriteByte('"')
	return quoted.String()
}

var hashes = regexp.MustCompile(`#+\[?`)

// literal protects text in an argument that tmux expands as a format, where
// #(...) would run a command. Hashes before a bracket pass through as they are.
func literal(text string) string {
	return hashes.ReplaceAllStringFunc(text, func(run string) string {
		if strings.HasSuffix(run, "[") {
			return run
		}
		return run + run
	})
}
