package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/example/script"
	"mam.local/mam/sdk/example/store"
)

const notice = "Scripted result from the example agent, with no model.\n"

// worker stands in for the model. It runs one turn at a time.
type worker struct {
	home         string
	conversation sdk.ConversationID
	// jobs are the unfinished ones, by their brief's path.
	jobs    map[string]*job
	dialogs chan dialog
}

type dialog struct {
	question string
	answer   chan bool
}

type job struct {
	script.Brief
	todo    []script.Directive
	started bool
	result  string
}

// outcome is how a turn ended: with an entry for the transcript, or the agent's death.
type outcome struct {
	store.Entry
	exit *exit
}

func ended(kind store.Kind, text string) *outcome {
	return &outcome{Entry: store.Entry{Kind: kind, Text: text}}
}

func newWorker(home string) *worker {
	return &worker{home: home, jobs: map[string]*job{}, dialogs: make(chan dialog)}
}

func (w *worker) turn(ctx context.Context, prompt string) outcome {
	out, err := w.work(ctx, prompt)
	switch {
	case ctx.Err() != nil:
		return *ended(store.Interrupted, "Interrupted.")
	case err != nil:
		return *ended(store.Reply, err.Error())
	}
	return *out
}

func (w *worker) work(ctx context.Context, prompt string) (*outcome, error) {
	if out := w.refused(); out != nil {
		return out, nil
	}
	path, ok := script.BriefPath(prompt)
	if !ok {
		return ended(store.Reply, "I am scripted, and follow only mam's briefs."), nil
	}
	j, err := w.job(path)
	if err != nil {
		return nil, err
	}
	if !j.started {
		if len(j.todo) > 0 && j.todo[0].Verb == script.Ignore {
			j.todo = j.todo[1:]
			return ended(store.Reply, "Ignored."), nil
		}
		if err := w.report(ctx, j, "started"); err != nil {
			return nil, err
		}
		j.started = true
	}
	for len(j.todo) > 0 {
		if out := w.refused(); out != nil {
			return out, nil
		}
		d := j.todo[0]
		j.todo = j.todo[1:]
		out, err := w.follow(ctx, j, d)
		switch {
		case out != nil || ctx.Err() != nil:
			return out, err
		case err != nil:
			return w.fail(ctx, j, fmt.Sprintf("%s: %v", d.Verb, err))
		}
	}
	delete(w.jobs, path)
	return w.complete(ctx, j)
}

func (w *worker) complete(ctx context.Context, j *job) (*outcome, error) {
	if err := os.WriteFile(j.Result, []byte(j.result), 0o600); err != nil {
		return w.fail(ctx, j, err.Error())
	}
	err := w.report(ctx, j, "completed", "--detail", "followed the script", "--file", j.Result)
	// mam withholds a completion until it has shown the person's notes.
	if err != nil && strings.Contains(err.Error(), "report completed again") {
		j.result += err.Error() + "\n"
		return w.complete(ctx, j)
	}
	return ended(store.Reply, j.result), err
}

func (w *worker) job(path string) (*job, error) {
	if j := w.jobs[path]; j != nil {
		return j, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	brief, err := script.ParseBrief(string(text))
	if err != nil {
		return nil, err
	}
	j := &job{Brief: brief, todo: brief.Directives(), result: notice}
	if len(j.todo) == 0 {
		j.result += brief.Receipt()
	}
	w.jobs[path] = j
	return j, nil
}

// follow carries out one directive. With no outcome and no error, the turn goes on.
func (w *worker) follow(ctx context.Context, j *job, d script.Directive) (*outcome, error) {
	switch d.Verb {
	case script.Say:
		j.result += d.Text + "\n"
	case script.Shell:
		output, err := w.command(ctx, j, "/bin/sh", "-c", d.Text)
		j.result += output
		if err != nil {
			j.result += err.Error() + "\n"
		}
	case script.Sleep:
		duration, err := time.ParseDuration(d.Text)
		sleep(ctx, duration)
		return nil, err
	case script.Until:
		for _, err := os.Stat(d.Text); err != nil && ctx.Err() == nil; _, err = os.Stat(d.Text) {
			sleep(ctx, 10*time.Millisecond)
		}
	case script.Progress:
		return nil, w.report(ctx, j, "progress", "--detail", d.Text)
	case script.Question:
		return ended(store.Reply, d.Text), w.report(ctx, j, "question", "--detail", d.Text)
	case script.Ask:
		if !w.ask(ctx, cmp.Or(d.Text, "Go on?")) {
			return w.fail(ctx, j, "permission refused: "+d.Text)
		}
	case script.Fail:
		return w.fail(ctx, j, d.Text)
	case script.Exit:
		code, err := strconv.Atoi(d.Text)
		if err != nil {
			return nil, err
		}
		return &outcome{
			exit: &exit{code: code, err: fmt.Errorf("exiting with %d, as the task says", code), crash: true},
		}, nil
	case script.Quit, script.Ignore:
		return ended(store.Reply, "Stopped."), nil
	case script.Limit:
		duration, err := time.ParseDuration(d.Text)
		if err != nil {
			return nil, err
		}
		return limited(time.Now().Add(duration)), nil
	case script.APIError:
		return setback(store.APIError), nil
	case script.Login:
		return setback(store.NeedsLogin), nil
	case script.Full:
		return setback(store.Full), nil
	}
	return nil, nil
}

func (w *worker) ask(ctx context.Context, question string) bool {
	d := dialog{question: question, answer: make(chan bool, 1)}
	for dialogs := w.dialogs; ; dialogs = nil {
		select {
		case dialogs <- d:
		case allowed := <-d.answer:
			return allowed
		case <-ctx.Done():
			return false
		}
	}
}

func (w *worker) fail(ctx context.Context, j *job, detail string) (*outcome, error) {
	return ended(store.Reply, "Failed: "+detail), w.report(ctx, j, "error", "--detail", detail)
}

func (w *worker) report(ctx context.Context, j *job, event ...string) error {
	if output, err := w.command(ctx, j, j.Mam, append([]string{"report", j.Mailbox}, event...)...); err != nil {
		return fmt.Errorf("reporting %s failed: %w: %s", event[0], err, strings.TrimSpace(output))
	}
	return nil
}

func (w *worker) command(ctx context.Context, j *job, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(os.Environ(), "REPORT_MAM="+j.Mam, "REPORT_BOX="+j.Mailbox,
		store.ConversationVariable+"="+string(w.conversation))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A command left in the background keeps the pipe open.
	cmd.WaitDelay = 250 * time.Millisecond
	output, err := cmd.CombinedOutput()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return string(output), err
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
