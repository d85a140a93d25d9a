package cli_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/cli"
	"mam.local/mam/host/internal/ui/top"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig/sim"
)

// plant stores a task as a run would have left it.
func (sh shell) plant(t task.Task) task.Task {
	sh.T.Helper()
	t.Workspace = sh.Workspace
	sh.store(func(ctx context.Context, tx *registry.Tx) error { return tx.AddTask(ctx, &t, task.Spec{}) })
	return t
}

func (sh shell) store(change func(context.Context, *registry.Tx) error) {
	sh.T.Helper()
	ctx := sh.T.Context()
	sh.Must(sh.Registry.Update(ctx, func(tx *registry.Tx) error { return change(ctx, tx) }))
}

// plantRun stores an open run of this process, and lets a test alter it first.
func (sh shell) plantRun(alter func(*task.Run)) {
	self, err := proc.Self()
	sh.Must(err)
	run := task.Run{Stage: task.Running, Owner: self, Orders: task.Orders{Into: task.DefaultBranch, Parallel: 3}}
	alter(&run)
	stored := task.Backlog{Run: run, Lines: map[string]task.Line{task.DefaultBranch: {Base: "trunk"}}}
	sh.store(func(ctx context.Context, tx *registry.Tx) error { return tx.SaveBacklog(ctx, sh.Workspace, stored) })
}

// plantRefused stores a task that has failed on the review of a session since dismissed, and returns its rounds.
func (sh shell) plantRefused(title string) loop.Loop {
	t := sh.plant(task.Task{Title: title})
	l := loop.Loop{
		ID: loop.NewID(time.Now()), Task: t.ID.String(), Workspace: sh.Workspace, Title: title, MaxRounds: 1,
		Status: loop.Running, Rounds: []loop.Round{{}}, Created: time.Now(),
	}
	name := session.Name(t.ID.String() + "-reviewer-2")
	agent := sh.Start(name, sh.reviewer("NOT PASS"), session.ForBacklog)
	request := sh.Request(name, "review it")
	request.Owner = l.ID.Owner()
	step := loop.Step{Kind: loop.Review, To: "reviewer", Round: 1, Job: sh.Send(request), Done: true}
	step.Reading.Verdict = loop.NotPass
	sh.Ends(step.Job)
	sh.Pass(time.Second) // the log has no order within one instant
	agent.Die()
	t.Attempt = task.Attempt{
		Loop: l.ID, Creator: "maker", Reviewer: "checker", Began: l.Created,
		Work: task.Work{Commit: "kept", Ref: "refs/mam/kept"},
	}
	t.Fail("it did not pass")
	s := sh.Session(name)
	s.Become(session.Stopped, session.CheckoutReturned, time.Now())
	sh.store(func(ctx context.Context, tx *registry.Tx) error {
		addErr := tx.AddLoop(ctx, &l, []byte(title))
		l.Status, l.Steps = loop.NotPassed, []loop.Step{step}
		_, movedErr := tx.Note(ctx, sh.Workspace, t.ID.Owner(), "reviewing: review, round 1 of 1")
		_, failedErr := tx.Note(ctx, sh.Workspace, t.ID.Owner(), "failed: "+t.Detail)
		return errors.Join(addErr, movedErr, failedErr, tx.SaveLoop(ctx, &l), tx.SaveTask(ctx, &t),
			tx.SaveSession(ctx, s))
	})
	return l
}

func (sh shell) shown(id string) view.TaskDossier {
	sh.T.Helper()
	return decode[view.TaskDossier](sh.ok("task", "show", id, "--json"))
}

// stand fails the test unless the workspace's tasks have these statuses.
func (sh shell) stand(want ...task.Status) {
	sh.T.Helper()
	all := decode[[]view.Task](sh.ok("task", "list", "--all", "--json"))
	if got := view.All(all, func(t view.Task) task.Status { return t.Status }); !slices.Equal(got, want) {
		sh.T.Errorf("want %v, got %v", want, got)
	}
}

func (sh shell) inPane() shell { return sh.with(config.SessionVariable + "=t1-creator") }

func TestAnAddedTaskKeepsAllThatWasTyped(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.configure("agents: {mine: {plugin: example}}")
		if r := sh.ok("task", "add", "first").says("mam task run"); r.stdout != "t1\n" {
			t.Errorf("want only the id: %s", r)
		}
		sh.ok("task", "show", "t1", "--json").prints(`"after": []`, `"reviewers": []`, `"priority": 2`).omits("commit")
		sh.ok("task", "add", "second", "--hold").says("mam task release t2")
		sh.piping("from a pipe\n").ok("task", "add", "\n100% third\r\nthe rest\n", "--file", "-", "--after", "T2,1",
			"--acceptance", "it works", "--priority", "0", "--agent", "Mine").says("after t1, t2")
		got := sh.shown("t3")
		if got.Title != "100% third" || got.Goal != "the rest\n\nfrom a pipe" || got.Acceptance != "it works" ||
			got.Priority != 0 || got.Agent != "mine" || !slices.Equal(got.After, []task.ID{1, 2}) {
			t.Errorf("got %+v", got)
		}
		sh.ok("task", "show", "t1", "t3").
			inOrder("Needed by  t3, waiting", "After      t1, ready", "t2, held", "it works")
		sh.stand(task.Ready, task.Held, task.Waiting)
	})
}

func TestABadTaskCommandSaysWhyAndChangesNothing(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.ok("task", "add", "first", "--goal", "kept")
		sh.ok("task", "add", "second", "--after", "t1")
		sh.plant(task.Task{Title: "third", Status: task.Merged})
		before := sh.ok("task", "show", "t1", "t2", "t3", "--json").stdout
		for call, advice := range map[string]string{
			"add two words":                     "one title",
			"add \t":                            "needs a title",
			"add x --after t9":                  "t9",
			"add x --after soon":                `"soon" is not a task's id`,
			"add x --agent nobody":              `no agent named "nobody"`,
			"add x --priority -1":               "whole number",
			"add x --file missing.md":           "missing.md",
			"show":                              "name a task",
			"show t1 t9":                        "no task t9",
			"diff t1":                           "no work yet",
			"edit t1":                           "say what to change",
			"edit t1 --file -":                  "gave no text",
			"edit t1 --agent nobody":            `"nobody"`,
			"edit t1 --after t2":                "wait for each other",
			"edit t2 --not-after t3":            "t3 is not among",
			"edit t2 --after t1 --not-after t1": "both",
			"edit t1 t3 --title x":              "t3 is merged",
			"hold t1 t3":                        "t3 is merged",
			"cancel t1 t9":                      "no task t9",
			"release t1 --ruling mine":          "no ruling",
		} {
			sh.run(strings.Split("task "+call, " ")...).exits(cli.Failed).says(advice)
		}
		if after := sh.ok("task", "show", "t1", "t2", "t3", "--json"); after.stdout != before {
			t.Errorf("it was %s\nand is %s", before, after)
		}
		sh.stand(task.Ready, task.Waiting, task.Merged)
	})
}

func TestAnEditChangesOnlyWhatItNames(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.ok("task", "add", "first")
		sh.ok("task", "add", "second", "--after", "t1", "--goal", "a goal", "--acceptance", "criteria",
			"--priority", "5")
		sh.ok("task", "edit", "t2", "--title", "renamed", "--acceptance", "")
		got := sh.shown("t2")
		if got.Title != "renamed" || got.Goal != "a goal" || got.Acceptance != "" || got.Priority != 5 {
			t.Errorf("got %+v", got)
		}
		sh.ok("task", "edit", "t2", "--file", sh.write("goal.md", "another"), "--not-after", "t1", "--priority", "0")
		got = sh.shown("t2")
		if got.Title != "renamed" || got.Goal != "another" || got.Priority != 0 || got.Status != task.Ready {
			t.Errorf("got %+v", got)
		}
	})
}

func TestSteeringATaskSaysWhatItDidAndWhatComesNext(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.plant(task.Task{Title: "first", Status: task.Working, Attempt: task.Attempt{Work: task.Work{Ref: "refs/x"}}})
		sh.ok("task", "add", "second", "--after", "t1")
		sh.ok("task", "release", "t1").says("t1 is working, and needs no release")
		sh.ok("task", "hold", "t1").says("t1 is held.", "refs/x", "mam task release t1", "holds back t2")
		sh.ok("task", "hold", "t1").says("held already")
		sh.stand(task.Held, task.Waiting)
		sh.ok("task", "release", "t1").says("t1 is released", "mam task run")
		sh.ok("task", "cancel", "t1", "t2", "--workspace", sh.Workspace).says("$dir' task retry t2")
		sh.ok("task", "list", "--all", "--workspace", sh.Workspace).prints("$dir' task retry t2")
		sh.stand(task.Cancelled, task.Cancelled)

		sh.plantRun(func(*task.Run) {})
		retried := sh.ok("task", "retry", "t2", "t1", "--json").says("t1 is to begin again")
		if got := decode[[]view.Task](retried); got[0].Status != task.Waiting || got[1].Status != task.Ready ||
			strings.Contains(retried.stderr, "mam task run") {
			t.Errorf("with a run open: %s", retried)
		}
	})
}

func TestWithBrokenSettingsTasksCanBeWatchedAndEndedButNotBegun(t *testing.T) {
	inShell(t, func(_ *testing.T, sh shell) {
		sh.ok("task", "add", "first")
		sh.write(config.WorkspaceFile, "{")
		for _, call := range []string{"list", "show t1", "hold t1", "cancel t1"} {
			sh.ok(strings.Fields("task " + call)...)
		}
		for _, call := range []string{"add second", "retry t1"} {
			sh.run(strings.Fields("task "+call)...).exits(cli.Failed, config.WorkspaceFile)
		}
		sh.stand(task.Cancelled)
	})
}

func TestAnAgentProposesAndOnlyTheUserReleases(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.ok("task", "add", "the user's")
		sh.plant(task.Task{Title: "broken", Status: task.Failed})
		agent := sh.inPane()
		agent.ok("task", "add", "an idea").says("held", "pane")
		agent.ok("task", "edit", "t3", "--title", "a better idea")
		for _, call := range []string{"release t3", "retry t2", "edit t3 t1 --title mine"} {
			agent.run(strings.Fields("task "+call)...).exits(cli.Failed, "for the user alone")
		}
		c := sh.connectTools(sh.Workspace)
		c.refuses("propose", `{"title": "x", "after": ["t9"]}`, "t9")
		c.refuses("propose", `{"title": "x", "status": "ready"}`, "status")
		c.call("propose", `{"title": "by a tool", "goal": "more", "after": ["t1"], "priority": 0}`)
		if got := sh.shown("t4"); got.Goal != "more" || got.Priority != 0 || len(got.After) != 1 {
			t.Errorf("got %+v", got)
		}
		sh.stand(task.Ready, task.Failed, task.Held, task.Held)
		sh.ok("task", "list").prints("the user's", "a better idea", "proposed by an agent")
		sh.ok("task", "release", "t3", "t4")
		sh.stand(task.Ready, task.Failed, task.Ready, task.Waiting)
	})
}

func TestManyTasksComeToAnAgentInPagesAndToTheLogInALine(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.plant(task.Task{Title: "done", Status: task.Merged})
		sh.store(func(ctx context.Context, tx *registry.Tx) (err error) {
			for range 101 {
				many := task.Task{Workspace: sh.Workspace, Title: "one of many", Status: task.Waiting}
				err = errors.Join(err, tx.AddTask(ctx, &many, task.Spec{}))
			}
			return err
		})
		c := sh.connectTools(sh.Workspace)
		first := useTool[view.TaskPage](c, "tasks", `{}`)
		rest := useTool[view.TaskPage](c, "tasks", fmt.Sprintf(`{"from": %q}`, first.Next))
		if len(first.Tasks) != 100 || len(rest.Tasks) != 1 || rest.Tasks[0].TaskID != 102 || rest.Next != 0 ||
			rest.Counts.String() != "1 merged, 101 ready" {
			t.Errorf("got %d tasks, and then %+v", len(first.Tasks), rest)
		}
		sh.ok("log").prints("102 tasks added, from t1 to t102").omits("one of many")
	})
}

func TestTheListLeavesOutWhatIsOverAndSaysHowTheRunStands(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.ok("task", "list", "--json").prints("[]").says("mam task add")
		sh.plant(task.Task{Title: "done", Status: task.Merged, Commit: "0123456789abcdef"})
		sh.plant(task.Task{Title: "dropped", Status: task.Cancelled})
		sh.plant(task.Task{Title: "stuck", Status: task.Waiting, After: []task.ID{2}})
		sh.ok("task", "list").prints("stuck", "mam task retry t2").omits("done", "dropped").
			says("1 merged, 1 cancelled", "--all", "No run is open")
		sh.ok("task", "list", "--json").prints("stuck").omits("done", "dropped")
		sh.ok("task", "list", "--all").inOrder("done", "0123456789ab", "dropped", "stuck")

		sh.plantRun(func(r *task.Run) { r.QueueNeed = "mend the signing key" })
		if r := sh.ok("task", "list").says("merging into mam/next", "mend the signing key"); strings.Contains(
			r.stderr, "mam task wait") {
			t.Errorf("the run's process is alive: %s", r)
		}
		sh.plantRun(func(r *task.Run) { r.Owner = proc.ID{} })
		sh.ok("task", "list").says("lost its process", "mam task wait")
	})
}

func TestAFailedTaskShowsWhatWasLastHeldAgainstIt(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		l := sh.plantRefused("add a parser")
		sh.ok("task", "show", "t1").says("mam task retry t1").
			inOrder("failed", "maker", "checker", "refs/mam/kept", "t1-reviewer-2", "NOT PASS", "findings",
				"as I see it")
		if got := sh.shown("t1"); got.Steps[0].Session != "t1-reviewer-2" || got.Ref != "refs/mam/kept" {
			t.Errorf("got %+v", got)
		}
		l.Rounds = append(l.Rounds, loop.Round{Failure: "the gate failed", Output: "FAIL: TestTabs"})
		sh.store(func(ctx context.Context, tx *registry.Tx) error { return tx.SaveLoop(ctx, &l) })
		sh.ok("task", "show", "t1").prints("the gate failed", "FAIL: TestTabs").omits("as I see it")
	})
}

func TestAMergedTaskShowsItsCommitAndWhatWasSaidOfIt(t *testing.T) {
	inShell(t, func(_ *testing.T, sh shell) {
		sh.git("init", "-q", "--template=")
		sh.git("commit", "-qm", "begin", "--allow-empty")
		sh.write("file", "a \x1b[2J line\n")
		sh.git("add", ".")
		sh.git("commit", "-qm", "the task")
		merged := sh.plant(task.Task{Title: "the task", Status: task.Merged, Commit: "HEAD", Attempt: task.Attempt{
			Flaky: true, Remarks: []string{"rename it"}, Work: task.Work{Commit: "gone", Ref: "refs/gone"},
		}, Commits: []task.Commit{{Hash: "HEAD"}}})
		sh.store(func(ctx context.Context, tx *registry.Tx) error {
			return tx.SaveTaskNotes(ctx, merged, task.Notes{Summary: "I wrote it", Review: "it is sound"})
		})
		sh.ok("task", "show", "t1").prints("flaky", "rename it", "I wrote it", "it is sound").omits("refs/gone")
		sh.ok("task", "diff", "t1").prints("+a \x1b[2J line")
		sh.typing("").ok("task", "diff", "t1").prints("+a ").omits("\x1b")
		sh.ok("task", "diff", "t1", "--json").inOrder(`"task_id": "t1"`, "+a ")
		sh.plant(task.Task{Title: "nothing", Status: task.Merged})
		sh.ok("task", "diff", "t2").says("needed no change")
	})
}

func TestATasksLoopCanBeReadAndNotDriven(t *testing.T) {
	inShell(t, func(_ *testing.T, sh shell) {
		l := sh.plantRefused("add a parser")
		id := string(l.ID)
		sh.ok("loop", "show", id).prints("NOT PASS").says("mam task show t1")
		for command, instead := range map[string]string{
			"resume": "release t1", "cancel": "cancel t1", "land": "land", "wait": "wait",
		} {
			sh.run("loop", command, id).exits(cli.Failed, "`mam task "+instead+"`")
		}
		sh.run("loop", "cancel", id, "--workspace", sh.T.TempDir()).exits(cli.Failed, "cancel t1 --workspace")
		c, named := sh.connectTools(sh.Workspace), fmt.Sprintf(`{"loop_id": %q}`, id)
		c.refuses("loop_wait", named, "mam task wait")
		c.refuses("loop_cancel", named, "mam task cancel t1")
	})
}

func TestTheLogAndTheTreeTellOfTasksAndNotOfTheirMachinery(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		l := sh.plantRefused("add a parser")
		sh.ok("task", "add", "another")
		sh.store(func(ctx context.Context, tx *registry.Tx) error {
			_, err := tx.Note(ctx, sh.Workspace, task.TheRun, "ended")
			return err
		})
		sh.ok("log").prints("task added: another", "with maker and checker: add a parser", "run: ended").
			omits("session ", "loop", "submitted", "reviewing").
			inOrder("NOT PASS", "failed: it did not pass", "needs you", "mam task retry t1")
		sh.ok("job", "list", "--tree").omits(string(l.ID)).inOrder("t1: add a parser\n", "└─"+string(l.Steps[0].Job))
		if all := useTool[view.Team](sh.connectTools(sh.Workspace), "status", `{}`); len(all.Sessions) > 0 {
			t.Errorf("an agent is told of %+v", all.Sessions)
		}

		sh.Pass(13 * time.Hour)
		sh.ok("log", "--task", "t1").omits("another", "run:").
			prints("task added", "session created", "submitted", "NOT PASS", "reviewing", "session stopped",
				"needs you")
		sh.ok("log", "--task", "t2").prints("another").omits("t1")
		sh.ok("log", "--task", "t1", "--since", "1h").omits("NOT PASS")
		sh.run("log", "--task", "t9").exits(cli.Failed, "no task t9")
	})
}

func TestTopCountsTasksAndTheRunAmongWhatNeedsAPerson(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.plantRefused("refused")
		sh.plant(task.Task{Title: "guarded", Status: task.Paused, Attempt: task.Attempt{Protected: "digest"}})
		sh.plant(task.Task{Title: "busy", Status: task.Working})
		sh.plant(task.Task{Title: "queued", Status: task.Waiting})
		// The run replaces an agent of its own that has gone.
		sh.Start("t3-creator", sim.Obeys, session.ForBacklog).Die()
		sh.plantRun(func(r *task.Run) {
			r.QueueNeed, r.StartNeed, r.Owner = "mend the key", "free some disk", proc.ID{}
		})
		sh.ok("top").omits("queued", "mam resume").inOrder("needs you: 5", "mam task wait", "mend the key",
			"free some disk", "mam task retry t1", "mam task diff t2", "1 working, 1 paused, 1 failed, 1 ready",
			"busy", "refused", "guarded", "t1: refused", "NOT PASS")
		got := decode[top.Snapshot](sh.ok("top", "--json"))
		if len(got.Tasks) != 3 || got.TaskCounts[task.Ready] != 1 || got.Run.Base != "trunk" || got.Run.Alive ||
			got.Needs[3].Task != 1 || len(got.Sessions) != 1 {
			t.Errorf("got %+v", got)
		}
		sh.plantRun(func(r *task.Run) { r.QueueNeed, r.Stage = "mend the key", task.Ended })
		sh.ok("top").prints("needs you: 2", "No run is open")
	})
}

func TestCompletionsOfferTheTasksThatFitACommand(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.configure("agents: {mine: {plugin: example}}")
		for _, status := range []task.Status{task.Waiting, task.Held, task.Failed, task.Merged} {
			sh.plant(task.Task{Title: "a title", Status: status})
		}
		for line, want := range map[string]string{
			"task show t2 ":        "t1 t3 t4",
			"task hold ":           "t1",
			"task release ":        "t2",
			"task retry ":          "t3",
			"task cancel ":         "t1 t2 t3",
			"task add x --after ":  "t1 t2 t3",
			"log --task t4":        "t4",
			"task add x --agent ":  "mine",
			"task run --reviewer ": "mine",
		} {
			r := sh.ok(strings.Split("__complete "+line, " ")...)
			offers, _, _ := strings.Cut(r.stdout, "\n:")
			got := view.All(strings.Split(offers, "\n"), func(offer string) string { return strings.Fields(offer)[0] })
			if strings.Join(got, " ") != want {
				t.Errorf("want %s: %s", want, r)
			}
		}
		sh.ok("__complete", "task", "retry", "").prints("t3\tfailed: a title")
	})
}
