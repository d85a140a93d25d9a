package scenario

import (
	"os"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func TestAQuestionWakesTheWaiterAndTheReplyGoesThroughTheMailbox(t *testing.T) {
	w := rig.OnTmux(t)
	id := w.Submit(w.Create(), "@question which database?\n@sh cat \"$REPORT_BOX/reply-1.md\"")
	follower := w.Start("job", "logs", id, "--follow", "--json")
	w.Run("job", "wait", id).Exits(7, "which database?", "mam job reply "+id)
	w.OK("job", "reply", id, "!rm -rf 스테이징")
	w.Run("job", "wait", id).Exits(0, "!rm -rf 스테이징")
	w.Run("job", "reply", id, "again").Exits(1, "no open question")
	if r := follower.Result().Exits(0); strings.Count(r.Stdout, "\n") != len(w.Events(id)) {
		t.Errorf("followed %s", r)
	}
	taught := strings.Contains(w.Read(".mam/jobs/"+id+"/brief.md"), "question --detail")
	if !taught || strings.Contains(transcript(w), `from mam: !rm`) {
		t.Error("the brief does not teach asking, or the reply was typed")
	}

	auto := rig.Decode[view.Outcome](w.OK("run", "--agent", "example", "--permissions", "auto", "--json", "hello"))
	if brief := w.Read(auto.Mailbox + "/brief.md"); !strings.Contains(brief, "state your assumption") {
		t.Errorf("the brief is:\n%s", brief)
	}
}

func TestAValidationRunsInTheSubmittersFolderAndPathAndAgainIfItsWardenIsKilled(t *testing.T) {
	w := rig.OnTmux(t)
	w.Spawn("git", "init", "-q").Result().Exits(0)
	name := w.Create()
	w.AwaitEvent(w.Submit("human", "keeps the first caller's supervisor running"), "delivered")
	w.Must(os.Chmod(w.Write("tools/check", "#!/bin/sh\necho checking; test -f made"), 0o700))
	submitter := w.In(w.Mkdir(w.Folder, "sub")).With("PATH=" + w.Folder + "/tools:/bin:/usr/bin")

	failed := submitter.Submit(name, "@say all done", "--validate", "check")
	w.Run("job", "wait", failed).Exits(1, "validation_failed", "checking", "all done")
	w.Run("job", "show", failed).Exits(0, "--- Screen", "Job "+failed+" from mam")
	w.Run("job", "verify", failed).Exits(1, "checking")
	submitter.Do(name, "@sh touch sub/made", "--validate", "check").Exits(0, "validating: check")
	w.OK("job", "verify", failed)
	if j := w.Job(failed); j.Label != job.ValidationFailed {
		t.Errorf("verify changed the ending: %+v", j.Job)
	}
	w.With("MAM_VALIDATE_TIMEOUT_S=0.5").Do(name, "hello", "--validate", "sleep 600").Exits(1, "still running after")

	const killsItsWardenOnce = "[ -e tried ] || { touch tried; kill -9 $PPID; sleep 600; }"
	w.Do(name, "@say hi", "--validate", killsItsWardenOnce).Exits(0)
}

func TestAValidationOutlivesTheBudgetAndItsSupervisor(t *testing.T) {
	w := rig.OnTmux(t)
	const held = "echo run >> runs; until test -f go; do sleep 0.2; done"
	id := w.Submit(w.Create(), "hello", "--timeout", "3", "--validate", held)
	w.Await("the validation", func() bool { return w.Read("runs") != "" })
	proc.End(t.Context(), 0, w.Supervisor())
	w.Run("job", "wait", id, "--for", "4").Exits(7)
	w.Write("go", "")
	w.OK("job", "wait", id)
}

func delegate(to, prompt string) string {
	return `@sh "$REPORT_MAM" job submit --to ` + to + ` --prompt '` + prompt + `'`
}

func childOf(w *rig.World, parent string) (child string) {
	w.Await("a child of "+parent, func() bool {
		for _, j := range rig.JSON[[]view.Job](w, "job", "list") {
			if string(j.ParentID) == parent {
				child = string(j.JobID)
			}
		}
		return child != ""
	})
	return child
}

func TestAParentWaitsForItsChildrenWithinABoundTakesThemWithItAndMakesNoCircle(t *testing.T) {
	w := rig.OnTmux(t)
	boss, worker := w.Create(), w.Create()
	parent := w.Submit(boss, delegate(worker, "@until go"))
	w.AwaitEvent(parent, "waiting for its open children")
	child := childOf(w, parent)
	w.Run("job", "list", "--tree").Exits(0, "running (children)", "└─"+child)
	w.Write("go", "")
	w.OK("job", "wait", parent)
	if w.Job(child).Status != job.Completed {
		t.Error("the parent ended first")
	}

	w.Do(boss, delegate(boss, "myself")+" 2>&1").Exits(0, "would be waiting for it")
	w.Write("circle", delegate(boss, "back again")+" > refusal 2>&1\n"+delegate("human", "decide")+"\n@sleep 1h")
	parent = w.Submit(boss, `@sh "$REPORT_MAM" job submit --to `+worker+" --prompt-file circle\n@sleep 1h")
	child = childOf(w, parent)
	grandchild := childOf(w, child)
	if refusal := w.Read("refusal"); !strings.Contains(refusal, "would be waiting") {
		t.Errorf("the worker was told %q", refusal)
	}
	w.OK("job", "cancel", parent)
	if w.Job(child).Status != job.Cancelled || w.Job(grandchild).Status != job.Cancelled {
		t.Error(w.OK("job", "list", "--tree"))
	}
	w.Do(worker, "free again").Exits(0)

	w.With("MAM_CHILD_WAIT_S=0.5").Do(boss, delegate(worker, "@sleep 1h")).Exits(0, "no longer waiting")
}

func TestAJobForThePersonOutlastsItsIdleTimeAndAPruneOfThoseThatHaveEnded(t *testing.T) {
	w := rig.OnTmux(t)
	const phrase = "quokka-marmalade"
	old, open := w.Submit("human", phrase), w.Submit("human", "approve the release", "--idle-timeout", "100ms")
	w.Run("job", "wait", open, "--for", "1").Exits(7)
	w.OK("job", "cancel", old)
	w.Run("job", "prune", "--yes").Exits(0, "0 jobs")
	w.Run("job", "prune", "--all", "--dry-run").Exits(0, old)
	w.Run("job", "prune", "--all").Exits(1, "--yes")
	w.OK("job", "show", old)

	w.OK("job", "prune", "--all", "--yes")
	w.Run("job", "show", old).Exits(1, "not found")
	w.OK("report", ".mam/jobs/"+open, "started")
	w.Spawn("grep", "-rl", "--devices=skip", phrase, w.Dir).Result().Exits(1)
	w.OK("report", ".mam/jobs/"+open, "completed", "--detail", "approved")
	w.Run("job", "wait", open).Exits(0, "approved")
}
