package cli_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/cli"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

func TestAWaitPrintsOnlyTheResultAndExitsWithTheJobsCode(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.Start("one", sim.Obeys)
		do := func(sh shell, flags ...string) result {
			return sh.run(append([]string{"job", "submit", "--to", "one", "--wait"}, flags...)...)
		}
		r := do(sh.piping("started; completed 안녕\x1b[2J"), "--prompt-file", "-").exits(cli.Done).says("started")
		if r.stdout != "안녕\n" {
			t.Errorf("want the result alone, and clean: %s", r)
		}
		do(sh, "--prompt", "error no such parser").exits(cli.Failed).says("error: no such parser", "mam job show")
		do(sh, "--prompt", "started; work 1h", "--timeout", "1", "--json").exits(cli.OutOfTime).
			prints(`"label": "wall_clock_timeout"`, `"timeout_sec": 1,`)

		sh.Start("two", sim.Obeys)
		sh.run("job", "wait", sh.submit("two", "question which?")).exits(cli.StillOpen).
			says("is asking: which?", "mam job reply")
	})
}

func TestAWaitOffersAnAnswerOnlyUnderTheDialogThatItIsFor(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		agent := sh.Start("one", sim.Obeys)
		id := sh.submit("one", "started; ask ls; ask rm -r src")
		time.Sleep(time.Minute)
		agent.Set(func(s *sim.State) { s.Close(sdk.Allow) })
		time.Sleep(time.Minute)
		r := sh.run("job", "wait", id, "--for", "1").exits(cli.StillOpen)
		before, after, _ := strings.Cut(r.stderr, "stalled:blocked rm -r src")
		if strings.Contains(before, "mam answer") || !strings.Contains(after, "mam answer n2 allow") {
			t.Errorf("got %s", r)
		}
		sh.ok("status").says("answer with: mam answer  or  mam attach one")
	})
}

func TestAWaitForSeveralJobsEndsAsAskedAndCancelsNothing(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.Start("one", sim.Obeys)
		done := sh.submit("one", "completed first")
		failed := sh.submit("one", "error second")
		open := sh.submit("human", "decide")
		sh.run("job", "wait", done, failed).exits(cli.Failed).inOrder("== "+done, "first", "== "+failed, "second")
		sh.run("job", "wait", open, done, "--any").exits(cli.Done).prints("first")
		sh.run("job", "wait", open, failed, "--for", "5").exits(cli.StillOpen).says(open + " is still running")

		ctx, interrupt := context.WithCancelCause(t.Context())
		time.AfterFunc(time.Second, func() { interrupt(errors.New("interrupt signal received")) })
		sh.runUntil(ctx, "job", "wait", open).exits(cli.Failed).says("interrupt", "nothing was cancelled")
		if j := sh.Job(job.ID(open)); !j.Open() {
			t.Errorf("the job is %s", j.Status)
		}
	})
}

func TestASecondEndingIsRefusedAndKeptInTheLog(t *testing.T) {
	inShell(t, func(_ *testing.T, sh shell) {
		sh.Start("solo", sim.Obeys)
		id := sh.submit("solo", "completed first")
		sh.ok("job", "wait", id).prints("first")
		sh.piping("too late").run("report", ".mam/jobs/"+id, "error", "--detail", "changed my mind", "--file", "-").
			exits(cli.Failed).says("has already ended (completed")
		sh.ok("job", "logs", id).prints("refused second ending, error: changed my mind (its result is refused-result-")
		sh.ok("job", "show", id, "--json").prints(`"status": "completed"`)
		sh.run("job", "cancel", id).exits(cli.Failed).says("had already ended")
	})
}

func TestAStoppedSessionTakesNoJobAndSaysHowToReopenIt(t *testing.T) {
	inShell(t, func(_ *testing.T, sh shell) {
		sh.Start("solo", sim.Obeys)
		sh.ok("stop", "--session", "solo").says("mam resume solo")
		sh.ok("stop", "solo").says("already stopped")
		sh.run("job", "submit", "--to", "solo", "--prompt", "hi").exits(cli.Failed).says("mam resume solo")
		sh.run("peek", "solo").exits(cli.Failed).says("mam resume solo")
	})
}

func TestAFollowedLogPrintsAnEventOnEachLine(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.Start("one", sim.Obeys)
		r := sh.ok("job", "logs", "--follow", "--json", sh.submit("one", "started; work 5s; completed done"))
		var kinds []job.Kind
		for line := range strings.Lines(r.stdout) {
			var e job.Event
			sh.Must(json.Unmarshal([]byte(line), &e))
			kinds = append(kinds, e.Kind)
		}
		if !slices.Equal(kinds, []job.Kind{job.Registered, job.Typed, job.Started, job.Done}) {
			t.Errorf("got %s", r)
		}
	})
}

func TestPruneAsksAPersonAndNeedsYesWithoutOne(t *testing.T) {
	inShell(t, func(_ *testing.T, sh shell) {
		id := sh.submit("human", "decide")
		sh.ok("job", "cancel", id)
		sh.Pass(time.Minute)
		sh.ok("job", "prune").says("0 jobs can be removed")
		sh.ok("job", "prune", "--all", "--dry-run").prints(id)
		sh.piping("y\n").run("job", "prune", "--all").exits(cli.Failed).says("add --yes")
		for _, answer := range []string{"\n", "no\n", "y"} {
			sh.typing(answer).run("job", "prune", "--all").exits(cli.Failed).says("[y/N]", "nothing was changed")
		}
		sh.ok("job", "show", id)
		sh.typing("Yes\n").ok("job", "prune", "--all").says("Removed 1 job.")
		sh.run("job", "show", id).exits(cli.Failed, "not found")
	})
}
