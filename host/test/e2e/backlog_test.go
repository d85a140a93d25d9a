//go:build e2e

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/model"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

// expect runs a script in the workspace, and compares what it prints.
func (w *world) expect(script, want string) {
	w.T.Helper()
	if got := strings.TrimSpace(w.Spawn("sh", "-ec", script).Result().Exits(0).Stdout); got != want {
		w.T.Errorf("%s\nprinted:\n%s\nwant:\n%s", script, got, want)
	}
}

// useModule makes the workspace a repository that holds a Go module and a plan for it.
func (w *world) useModule() {
	w.Must(os.CopyFS(w.Folder, os.DirFS("testdata/backlog")))
	w.Write("go.mod", "module sums\n\ngo 1.21\n")
	w.Write(".gitignore", "*.local\n")
	w.Write(filepath.Join(w.Home, ".gitconfig"), "[user]\nname = Tester\nemail = tester@example.invalid\n")
	w.expect("git init -qb main; git add .; git commit -qm begin", "")
}

func TestAPlanIsDoneByClaudeReviewedByCodexMergedAndLanded(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		// The agents work in mam's checkouts, and the user has trusted only the repository.
		w.useClaude(w.Folder)
		w.useCodex(w.Folder)
		w.addToolchains()
		library, err := builtLibrary()
		w.Must(err)
		cache := filepath.Join(w.Dir, "go-build")
		w.Must(os.CopyFS(cache, os.DirFS(library)))
		w.World = w.With("CGO_ENABLED=0", "GOCACHE="+cache)
		w.useModule()
		// The gate would fail on any tree that these got into.
		w.expect("echo staged >>sums.go; git add sums.go; echo edited >>sums.go; echo new >draft.go; echo x >my.local",
			"")
		const untidy = "git status -s; tail -n2 sums.go; cat draft.go my.local"
		const asLeft = "MM sums.go\n?? draft.go\nstaged\nedited\nnew\nx"

		w.Run("task", "run", "plan.md", "--agent", "claude", "--reviewer", "codex", "--parallel", "3",
			"--validate", "go test ./...", "--permissions", "auto").Exits(0, "4 merged")

		w.expect("git log --format=%s main; "+untidy, "begin\n"+asLeft)
		const commits = "git log --format='%s|%an|%(trailers:separator=|)' main..mam/next | sort"
		const trailers = "|Mam-Creator: claude|Mam-Reviewer: codex|Mam-Gate: go test ./..."
		w.expect(commits, strings.Join([]string{
			"Add Double|Tester|Mam-Task: t1" + trailers, "Add Even|Tester|Mam-Task: t4" + trailers,
			"Add Half|Tester|Mam-Task: t2" + trailers, "Add Negate|Tester|Mam-Task: t3" + trailers,
		}, "\n"))
		w.expect("git log --format= --name-only --grep=Negate mam/next", "Negate.go\nNegate_test.go")
		steps := map[string]int{}
		for _, task := range rig.JSON[[]view.Task](w.World, "task", "list", "--all") {
			for _, step := range rig.JSON[view.Loop](w.World, "loop", "show", string(task.LoopID)).Steps {
				steps[string(step.Kind)]++
			}
			if len(task.Remarks) != 1 {
				t.Errorf("%s has the remarks %q", task.TaskID, task.Remarks)
			}
		}
		if want := map[string]int{"implement": 4, "fix": 1, "resolve": 1, "review": 6}; !maps.Equal(steps, want) {
			t.Errorf("the steps were %v, want %v", steps, want)
		}
		w.expectNoAgents()

		w.Run("task", "land").Exits(0, "4 tasks")
		w.expect("git rev-list --count main; git diff main mam/next; cat NEWS; "+untidy,
			"5\nAdded Double\nAdded Half\nAdded nothing yet\n"+asLeft)
	})
}

func (w *world) expectNoAgents() {
	w.T.Helper()
	sessions := rig.JSON[[]view.Session](w.World, "status")
	if slices.ContainsFunc(sessions, func(s view.Session) bool { return s.Status != session.Stopped }) {
		w.T.Errorf("an agent is left: %+v", sessions)
	}
}

var keptPane = regexp.MustCompile(`answer there with: mam attach (\S+)`)

func TestARunWaitsForTrustAndALoginButNotForALimit(t *testing.T) {
	t.Parallel()
	for agent, use := range accounts {
		t.Run(agent, func(t *testing.T) {
			w := onTmux(t)
			use(w)
			// The account's user has trusted another folder.
			w.World = w.In(w.Mkdir(w.Dir, "new"))
			w.useModule()
			run := func() rig.Result {
				return w.Run("task", "run", "plan.md", "--agent", agent, "--reviewer", agent, "--parallel", "2",
					"--no-gate", "--permissions", "auto", "--detach")
			}

			name := keptPane.FindStringSubmatch(run().Exits(1, "Trust this", "mam attach").Stderr)[1]
			w.trust(name)

			w.model.Fail(outage, model.Unauthorized(formats[agent]))
			run().Exits(1, agent+" is not logged in", "log in")
			w.expectNoAgents()
			for _, task := range rig.JSON[[]view.Task](w.World, "task", "list") {
				if task.LoopID != "" {
					t.Errorf("a task has begun: %+v", task)
				}
			}

			w.model.Fail(outage, model.UsageLimit(formats[agent], time.Now().Add(time.Hour)))
			run().Exits(0, "warning: "+agent+" did not finish a trial job", "limit")
		})
	}
}

// These have no trust dialog, and no conversation to show a failure in until their first prompt.
func TestARunStopsAtARefusedLoginOfHermesAndOpencode(t *testing.T) {
	w := onTmux(t)
	w.useHermes()
	w.useOpencode()
	w.useModule()
	w.model.Fail(outage, model.Unauthorized(model.Chat))
	w.Run("task", "run", "plan.md", "--agent", "hermes", "--reviewer", "opencode", "--no-gate",
		"--permissions", "auto").
		Exits(1, "hermes is not logged in", "opencode is not logged in")
}

// trust answers yes to an agent's first dialog.
func (w *world) trust(name string) {
	chosen := func() bool { return yes.MatchString(w.OK("peek", name).Stdout) }
	// Claude Code's default is no, and it goes back to that after a key that comes in a dialog's first moments.
	w.Await("the choice to stay yes", func() bool {
		if !chosen() {
			w.press(name, "Down")
		}
		undone := func() bool { return !chosen() }
		return proc.Poll(w.T.Context(), 3*time.Second, chosen) && !proc.Poll(w.T.Context(), 2*time.Second, undone)
	})
	w.Enter(name, "")
	w.AwaitState(name, sdk.StateIdle)
}

var yes = regexp.MustCompile(`[❯›] (\d\. )?(Yes|Trust)`)
