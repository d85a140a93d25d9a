package doctor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/backend"
	"mam.local/mam/host/internal/edge/spool"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

const (
	// trialLimit leaves time to clear up within a minute.
	trialLimit   = 50 * time.Second
	trialSession = "trial"
	reportIt     = "put this report in a bug"
)

// trial takes one session of an agent through its life.
type trial struct {
	*scratch
	agent string
	level sdk.Permissions
	// budget is that of a job.
	budget time.Duration
	// first is the session as it was after its first job.
	first view.Session
}

// Try uses mam as a new user would, apart from all that is the caller's, and leaves nothing behind.
// No finding names the caller or the machine.
func Try(ctx context.Context, version string, environ []string) []Check {
	ctx, cancel := context.WithTimeoutCause(ctx, trialLimit, fmt.Errorf("the trial's %s are spent", trialLimit))
	defer cancel()
	private := privateTo(environ)
	checks := []Check{{"system", OK, system(version), ""}, gitVersion(ctx, environ)}
	// Broken settings are no reason not to try, and only the multiplexer and the temp folder are taken from them.
	cfg, _ := config.Load(environ, "")
	private.addPath(cfg.SystemTemp, "<temp>")
	s, kind, err := prepare(cfg, environ)
	if err != nil {
		return private.hide(append(checks, noScratch(err)))
	}
	private.addPath(s.dir, "<scratch>")
	private.addPath(filepath.Dir(s.mam), "<bin>")
	checks = append(checks, confinement(ctx, s))
	t := trial{scratch: s, agent: "example", level: sdk.PermissionsAsk, budget: 15 * time.Second}
	checks = append(checks, t.run(ctx, []step{
		{"create", t.create(kind)}, {"job", t.job}, {"hooks", t.hooks}, {"stop", t.stop}, {"resume", t.resume},
		{"purge", t.purge},
	})...)
	return private.hide(append(checks, s.cleared(ctx, "no process and no file is left")))
}

func noScratch(err error) Check {
	return Check{"scratch", Fail, err.Error(), "set MAM_SYSTEM_TEMP to a folder that you can write"}
}

func (s *scratch) cleared(ctx context.Context, detail string) Check {
	if err := s.clear(ctx); err != nil {
		return Check{"clean-up", Fail, err.Error(), "remove " + filepath.Base(s.dir) + " from your temp folder"}
	}
	return Check{"clean-up", OK, detail, ""}
}

func system(version string) string {
	var name unix.Utsname
	_ = unix.Uname(&name) // it fails only for a bad address
	// What follows the number is the builder's choice, and can name a machine or a company.
	kernel, _, _ := strings.Cut(unix.ByteSliceToString(name.Release[:]), "-")
	return fmt.Sprintf("mam %s, %s/%s, kernel %s, %s", version, runtime.GOOS, runtime.GOARCH, kernel, runtime.Version())
}

func prepare(cfg config.Config, environ []string) (*scratch, mux.Kind, error) {
	kind := mux.Kind(cfg.Mux)
	if kind == "" && mux.Environ(environ).Program(string(mux.Herdr)) != "" {
		kind = mux.Herdr
	}
	kind = cmp.Or(kind, mux.Tmux)
	mam, err := os.Executable()
	if err == nil {
		mam, err = filepath.EvalSymlinks(mam)
	}
	if err != nil {
		return nil, kind, err
	}
	s, err := newScratch(mam, cmp.Or(cfg.SystemTemp, "/tmp"), kind, environ)
	return s, kind, err
}

type step struct {
	name string
	do   func(context.Context) (detail string, err error)
}

// run stops at the first step that fails, since each needs the one before it.
func (t *trial) run(ctx context.Context, steps []step) (checks []Check) {
	for _, step := range steps {
		start := time.Now()
		detail, err := step.do(ctx)
		if ctx.Err() != nil && !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return append(checks, Check{step.name, Fail, context.Cause(ctx).Error(), ""})
		}
		if err != nil {
			// No pane outlasts the trial.
			why, _, _ := strings.Cut(err.Error(), " The pane is kept")
			fix := "if that names no remedy, " + reportIt
			if t.person == nil && strings.Contains(why, trialSession+" is asking") {
				fix = "run this in a terminal, where you can answer"
			}
			return append(append(checks, Check{step.name, Fail, why, fix}), t.log()...)
		}
		checks = append(checks, Check{step.name, OK, fmt.Sprintf("%s (%s)", detail, view.Span(time.Since(start))), ""})
	}
	return checks
}

func (t *trial) create(kind mux.Kind) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		_, err := ask[view.Session](ctx, t.scratch, "create", trialSession, "--agent", t.agent,
			"--permissions", string(t.level))
		if err != nil {
			return "", err
		}
		server, err := backend.Choose(kind, map[mux.Kind]string{mux.Tmux: t.tmuxSocket}, t.environ)
		if err != nil {
			return "", err
		}
		version, err := backend.New(server).Version(ctx)
		return fmt.Sprintf("the %s agent is ready in %s", t.agent, version), err
	}
}

func (t *trial) job(ctx context.Context) (detail string, err error) {
	if err := t.echo(ctx); err != nil {
		return "", err
	}
	t.first, err = t.session(ctx)
	return "it was typed, reported and validated", err
}

// hooks proves the way from an agent's hook to the host: the job's pointer has to have come back.
func (t *trial) hooks(context.Context) (string, error) {
	agent, err := proc.Find(t.first.PID)
	if err != nil {
		return "", err
	}
	signals := spool.Spool(config.Environ(agent.Environ()).Get(spool.Variable)).Signals()
	if !slices.ContainsFunc(signals, func(s sdk.Signal) bool { return bytes.Contains(s.Payload, []byte("brief.md")) }) {
		return "", fmt.Errorf("none of the agent's %d signals is the job's receipt", len(signals))
	}
	return "the agent's own hook acknowledged the job", nil
}

// echo runs a job whose result must repeat a word of its prompt.
func (t *trial) echo(ctx context.Context) error {
	word := rand.Text()
	outcome, err := ask[view.Outcome](ctx, t.scratch, "job", "submit", "--to", trialSession, "--wait",
		"--prompt", "Read and change nothing else, and answer with the word "+word, "--timeout", t.budget.String(),
		"--validate", "exit 0")
	if err == nil && (outcome.Status != job.Completed || !strings.Contains(outcome.Result, word)) {
		return fmt.Errorf("the job is %s, with the result %q", outcome.Status, outcome.Result)
	}
	return err
}

func (t *trial) session(ctx context.Context) (view.Session, error) {
	sessions, err := ask[[]view.Session](ctx, t.scratch, "status")
	if err == nil && len(sessions) != 1 {
		err = fmt.Errorf("mam status lists %d sessions, and not one", len(sessions))
	}
	if err != nil {
		return view.Session{}, err
	}
	return sessions[0], nil
}

func (t *trial) stop(ctx context.Context) (string, error) {
	agent, err := proc.Find(t.first.PID)
	if err != nil {
		return "", err
	}
	if _, err := ask[view.Session](ctx, t.scratch, "stop", trialSession); err != nil {
		return "", err
	}
	if life := agent.ID.Life(); life != proc.Gone {
		return "", fmt.Errorf("the agent's process is %s", life)
	}
	return "the agent's process has ended", nil
}

func (t *trial) resume(ctx context.Context) (string, error) {
	if _, err := ask[view.Session](ctx, t.scratch, "resume", trialSession); err != nil {
		return "", err
	}
	if err := t.echo(ctx); err != nil {
		return "", err
	}
	now, err := t.session(ctx)
	if err == nil && (now.ConversationID != t.first.ConversationID || now.ConversationID == view.PendingDiscovery) {
		err = fmt.Errorf("the conversation was %s, and is %s", t.first.ConversationID, now.ConversationID)
	}
	return "the same conversation did a second job", err
}

func (t *trial) purge(ctx context.Context) (string, error) {
	id := t.first.ConversationID
	if len(t.traces(id)) == 0 {
		return "", errors.New("the agent has kept no conversation to erase")
	}
	_, err := ask[view.SessionPurge](ctx, t.scratch, "stop", trialSession, "--purge-conversation", "--yes")
	if err != nil {
		return "", err
	}
	if left := t.traces(id); len(left) > 0 {
		return "", fmt.Errorf("it succeeded, and left %s", strings.Join(left, ", "))
	}
	return "no file of the agent's names the conversation", nil
}

// traces lists the agent's files that have a conversation's id in their name or content.
func (t *trial) traces(id sdk.ConversationID) (found []string) {
	_ = filepath.WalkDir(t.agentHome, func(path string, entry fs.DirEntry, err error) error { // the visitor never fails
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			if strings.Contains(path+string(content), string(id)) {
				found = append(found, path)
			}
		}
		return nil
	})
	return found
}

// log returns the end of the supervisor's log, if it has written any.
func (t *trial) log() []Check {
	log, _ := os.ReadFile(filepath.Join(t.mamHome, "state", supervisor.LogFile))
	if len(log) == 0 {
		return nil
	}
	return []Check{{"supervisor's log", Warn, lastLines(string(log)), ""}}
}
