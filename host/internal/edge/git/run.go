package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"mam.local/mam/host/internal/ground/proc"
)

// patience bounds one git command, which may have to write every file of a large repository.
const patience = 10 * time.Minute

// overrides keep the user's settings from running hooks, or hiding a change.
var overrides = []string{
	"core.hooksPath=/dev/null", "core.fsmonitor=false", "core.untrackedCache=false", "core.splitIndex=false",
	"core.ignoreStat=false", "core.safecrlf=false", "core.quotePath=false", "gc.auto=0", "maintenance.auto=false",
	"submodule.recurse=false", "i18n.commitEncoding=UTF-8", "core.trustctime=true", "core.checkStat=default",
}

// honoured are the only variables of git's own that reach it. Others could aim it at another repository.
var honoured = []string{
	"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES",
	"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL",
	// A partial clone fetches the objects that it lacks.
	"GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSL_CAINFO", "GIT_NO_LAZY_FETCH",
}

// Variables returns those of a caller's that git needs, to act later as it would for that caller.
func Variables(environ []string) []string {
	return slices.DeleteFunc(scrub(environ), func(entry string) bool { return !strings.HasPrefix(entry, "GIT_") })
}

var errNoGit = errors.New("git is not on PATH: install it")

// runner runs git in one folder.
type runner struct {
	dir        string
	environ    []string
	options    []string
	conditions proc.Conditions
	// attended leaves git the terminal, on which a signing program may ask for a passphrase.
	attended bool
	// prompts lets git itself ask there, and hooked lets the user's hooks run.
	prompts, hooked bool
	// complaints, if set, also gets what git says on standard error.
	complaints io.Writer
	// claim, if set, is a lock that git holds for as long as it runs, even if mam dies first.
	claim *os.File
}

func (r Repo) git() runner {
	return runner{dir: r.Dir, environ: scrub(r.Environ), conditions: r.Conditions, claim: r.claim}
}

func scrub(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "GIT_") && !slices.Contains(honoured, name)
	})
}

func (g runner) with(environ ...string) runner {
	g.environ = slices.Concat(g.environ, environ)
	return g
}

// at names both halves of a checkout outright, so that git never reads the .git file there.
func (g runner) at(private, checkout string) runner {
	g.dir = checkout
	g.options = []string{"--git-dir=" + private, "--work-tree=" + checkout, "-c", "core.sparseCheckout=false"}
	return g
}

// scratch gives git an empty index of its own, in a folder that the caller removes.
func (g runner) scratch() (runner, scratchDir, error) {
	path, err := os.MkdirTemp("", "mam-git-")
	dir := scratchDir(path)
	return g.indexed(dir.index()), dir, err
}

func (g runner) indexed(index string) runner { return g.with("GIT_INDEX_FILE=" + index) }

type scratchDir string

func (d scratchDir) index() string { return filepath.Join(string(d), "index") }

func (d scratchDir) discard() { _ = discard(string(d)) } // the system clears its temp folder

func (g runner) program() (string, error) {
	search := os.Getenv("PATH")
	for _, entry := range g.environ {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			search = value
		}
	}
	for _, dir := range filepath.SplitList(search) {
		if path, err := exec.LookPath(filepath.Join(dir, "git")); err == nil && filepath.IsAbs(path) {
			return path, nil
		}
	}
	return "", errNoGit
}

func (g runner) stream(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	program, err := g.program()
	if err != nil {
		return err
	}
	// Starting in a missing folder would be blamed on git.
	if _, err := os.Stat(g.dir); err != nil {
		return fmt.Errorf("run git in a folder that has been moved or removed: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it was still running after %s", patience))
	defer cancel()
	var argv []string
	for _, setting := range overrides {
		if !g.hooked || !strings.HasPrefix(setting, "core.hooksPath=") {
			argv = append(argv, "-c", setting)
		}
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, program, slices.Concat(argv, g.options, args)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = g.dir, in, out, &complaint
	cmd.Env = g.with("LC_ALL=C", fmt.Sprint("GIT_TERMINAL_PROMPT=", g.prompts), "GIT_OPTIONAL_LOCKS=0",
		"GIT_NO_REPLACE_OBJECTS=1").environ
	g.conditions.Impose(cmd)
	if g.complaints != nil {
		cmd.Stderr = io.MultiWriter(&complaint, g.complaints)
	}
	if g.claim != nil {
		cmd.ExtraFiles = []*os.File{g.claim}
	}
	cmd.WaitDelay = 2 * time.Second
	if !g.attended {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		// On SIGTERM git removes its lock files.
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("git %s in %s: %s (%w)",
			args[0], g.dir, cmp.Or(strings.TrimSpace(complaint.String()), "failed"), cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

func (g runner) run(ctx context.Context, args ...string) error {
	return g.stream(ctx, nil, nil, args...)
}

// each runs commands until one fails.
func (g runner) each(ctx context.Context, commands ...[]string) error {
	for _, args := range commands {
		if err := g.run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// line returns what a command prints, less its last line end.
func (g runner) line(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.stream(ctx, nil, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func (g runner) hash(ctx context.Context, args ...string) (Hash, error) {
	line, err := g.line(ctx, args...)
	return Hash(line), err
}

// list returns the records of a command that was given -z.
func (g runner) list(ctx context.Context, args ...string) (records []string, err error) {
	err = g.scan(ctx, func(record string) error {
		records = append(records, record)
		return nil
	}, args...)
	return records, err
}

// scan is list for output of any size: it holds one record at a time, and ends git at visit's first error.
func (g runner) scan(ctx context.Context, visit func(record string) error, args ...string) error {
	return g.filter(ctx, nil, visit, args...)
}

// filter is scan for a command that reads its standard input.
func (g runner) filter(ctx context.Context, in io.Reader, visit func(record string) error, args ...string) error {
	out := &recordWriter{visit: visit}
	err := g.stream(ctx, in, out, args...)
	return cmp.Or(out.err, err)
}

type recordWriter struct {
	visit   func(string) error
	pending []byte
	err     error
}

func (w *recordWriter) Write(p []byte) (int, error) {
	w.pending = append(w.pending, p...)
	for w.err == nil {
		record, rest, whole := bytes.Cut(w.pending, []byte{0})
		if !whole {
			break
		}
		w.pending, w.err = rest, w.visit(string(record))
	}
	return len(p), w.err
}

// feed gives a command paths on its standard input, each ended by NUL.
func (g runner) feed(ctx context.Context, paths []string, args ...string) error {
	if len(paths) == 0 {
		return nil
	}
	return g.stream(ctx, records(paths), nil, append(args, "-z", "--stdin")...)
}

func records(paths []string) io.Reader {
	return strings.NewReader(strings.Join(paths, "\x00") + "\x00")
}

// narrowed ends a command with the paths that its caller cares about, unless they are so many that to match them
// would cost more than it saves. So the command may print others too.
func narrowed(paths []string, args ...string) []string {
	args = append(slices.Clip(args), "--")
	if len(paths) > 100 {
		return args
	}
	for _, path := range paths {
		args = append(args, ":(literal)"+path)
	}
	return args
}

// set overrides one more setting.
func (g runner) set(setting string) runner {
	g.options = slices.Concat(g.options, []string{"-c", setting})
	return g
}

// enabled reports whether a setting is true. One that is not set is false.
func (g runner) enabled(ctx context.Context, key string) (bool, error) {
	value, err := g.line(ctx, "config", "--type=bool", "--default=false", key)
	return value == "true", err
}

// private returns the checkout's own folder in the repository.
func (g runner) private(ctx context.Context) (string, error) {
	return g.line(ctx, "rev-parse", "--absolute-git-dir")
}

// path returns where the repository keeps one of its files.
func (g runner) path(ctx context.Context, name string) (string, error) {
	return g.line(ctx, "rev-parse", "--path-format=absolute", "--git-path", name)
}

func (g runner) resolve(ctx context.Context, rev string) (Hash, error) {
	return g.hash(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev)
}

// refused reports whether git ran to its end and said no.
func refused(err error) bool {
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.Exited()
}

// answeredNo is refused for a command that tells its answer, with status 1, from its failure.
func answeredNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}
