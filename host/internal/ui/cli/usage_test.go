package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/cli"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig/sim"
)

func TestABadCallExitsOneSaysWhatToDoAndStartsNothing(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		for _, bad := range []struct{ call, advice string }{
			{"run task", "name an agent with --agent"},
			{"run --agent example --permissions yolo task", "use ask, auto or full"},
			{"run --agent example --timeout 0 task", "not a positive number"},
			{"run --agent example \t", "prompt is empty"},
			{"run --agent example --prompt-file missing.md", "missing.md"},
			{"run --agent example --prompt one two", "give the task once"},
			{"create ../escape --agent example", "cannot name a session"},
			{"create one two --agent example", "a session has one name"},
			{"create --agent example --workspace nowhere", "nowhere"},
			{"adopt", "name one pane"},
			{"status extra", `mam status takes no argument, and got "extra"`},
			{"job submit --prompt hi", "name a session with --to"},
			{"job submit --to human", "there is no task"},
			{"job submit --to nobody --prompt hi", `session "nobody" was not found`},
			{"job show 12", "not a job id"},
			{"job reply 0a1b2c3d", "give the answer once"},
			{"job extend 0a1b2c3d soon", "soon"},
			{"job subimt", "unknown command"},
			{"loop", "there is no task"},
			{"loop --task x --max-loop 0", "--max-loop is at least 1"},
			{"report . started", "not a job's mailbox"},
			{"resume", "name the sessions, or give --all"},
			{"reset", "name the sessions, or give --all"},
			{"worker", "name the worker with --name"},
			{"plugin install file --sha256=", "--sha256 is empty"},
		} {
			r := sh.run(strings.Split(bad.call, " ")...).exits(cli.Failed).says(bad.advice)
			if r.stdout != "" {
				t.Errorf("an error is on standard output: %s", r)
			}
		}
		sh.run("job", "wait", "0a1b2c3d", "--json").exits(cli.Failed).prints(`"exit_code": 1`)
		for _, r := range []result{sh.ok("status", "--json"), sh.ok("job", "list", "--json")} {
			if r.stdout != "[]\n" {
				t.Errorf("something was started: %s", r)
			}
		}
	})
}

func TestHelpIsAResultAndAnUnknownTopicIsNot(t *testing.T) {
	inShell(t, func(_ *testing.T, sh shell) {
		sh.ok("help", "job", "submit").prints("--prompt-file")
		sh.ok("job").prints("Available Commands")
		sh.ok("help", "nosuch").says("Unknown help topic", "Usage:").omits("Usage:")
	})
}

func TestTheScriptsFlagsAndVariablesWork(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		submit := []string{"job", "submit", "--prompt", "hello", "--dry-run", "--json"}
		j := decode[view.Job](sh.with("MAM_JOB_TIMEOUT_S=77").ok(append(submit, "--agent", "human")...))
		if j.Session != job.Human || j.TimeoutSec != 77 {
			t.Errorf("got %+v", j)
		}
		for _, spelling := range []string{"nobody", "tmux:nobody", "herdr:nobody"} {
			sh.run(append(submit, "--agent-session", spelling)...).exits(cli.Failed).says(`"nobody"`)
		}
		sh.run(append(submit, "--to", "one", "--agent-session", "two")...).exits(cli.Failed, "once")
		sh.run("stop", "one", "--session", "two").exits(cli.Failed, "usage")
		for _, name := range []string{
			"MAM_WAIT_GRACE_S", "MAM_CHILD_WAIT_S", "MAM_STALL_WATCH", "MAM_STALL_IDLE_S", "MAM_STALL_HERDR_FAIL_S",
		} {
			sh.with(name + "=soon").run("status").says(name)
		}
	})
}

func TestCompletionsKnowSessionsJobsAndAgents(t *testing.T) {
	inShell(t, func(_ *testing.T, sh shell) {
		sh.Start("creator", sim.Obeys)
		sh.write(filepath.Join(sh.home, "plugins/mam-plugin-example"), "")
		sh.configure("agents: {mine: {plugin: example}}")
		ended := sh.submit("creator", "completed a title")
		sh.ok("job", "wait", ended)
		open := sh.submit("human", "decide")
		complete := func(line string) result {
			return sh.ok(append([]string{"__complete"}, strings.Split(line, " ")...)...)
		}
		for _, line := range []string{"stop ", "resume cre", "peek ", "job submit --to ", "loop --reviewer "} {
			complete(line).prints("creator\n")
		}
		complete("create ").omits("creator")
		complete("job show ").prints(ended+"\t", open+"\t")
		complete("job wait " + ended[:2]).prints("a title")
		complete("job cancel ").prints(open).omits(ended)
		complete("create --agent ").prints("example\nmine\n")
		complete("create --agent ex").prints("example").omits("mine")
		complete("create --permissions ").prints("auto")
		complete("create --role ").prints("reviewer")
		complete("report box ").prints("completed")
	})
}
