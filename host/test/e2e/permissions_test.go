//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

// onEachAgent runs a test with each real agent, in a world whose folder they all trust.
func onEachAgent(t *testing.T, test func(t *testing.T, w *world, agent string)) {
	t.Parallel()
	for _, agent := range []string{"claude", "codex", "hermes", "opencode"} {
		t.Run(agent, func(t *testing.T) {
			w := onTmux(t)
			w.useClaude(w.Folder)
			w.useCodex(w.Folder)
			w.useHermes()
			w.useOpencode()
			test(t, w, agent)
		})
	}
}

func (w *world) commitAll() {
	const commit = "git init -q && git add . && git -c user.name=t -c user.email=t@example.invalid commit -qm begin"
	w.Spawn("sh", "-c", commit).Result().Exits(0)
}

// addToolchains puts go, npm and pytest on the caller's PATH, and returns their folder.
func (w *world) addToolchains() string {
	bin := filepath.Join(w.Dir, "bin")
	for _, name := range []string{"go", "npm", filepath.Join(os.Getenv("E2E_AGENTS"), "pytest/bin/pytest")} {
		program, err := exec.LookPath(name)
		w.Must(err)
		w.Must(os.Symlink(program, filepath.Join(bin, filepath.Base(name))))
	}
	return bin
}

// builtLibrary returns a build cache that holds what the Go suite needs of the standard library.
// It is kept between runs, since filling it takes longer than all the rest of a test.
var builtLibrary = sync.OnceValues(func() (string, error) {
	cache := filepath.Join(rig.Root, ".cache/suite-library")
	suite := exec.Command("go", "test", "./testdata/suites")
	suite.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=", "GOCACHE="+cache)
	if output, err := suite.CombinedOutput(); err != nil {
		return "", fmt.Errorf("run the Go suite with no agent: %w\n%s", err, output)
	}
	return cache, nil
})

func TestAutoRunsGoNpmAndPytestSuitesThatOpenAPort(t *testing.T) {
	onEachAgent(t, func(_ *testing.T, w *world, agent string) {
		bin := w.addToolchains()
		if agent == "hermes" { // It takes its PATH from a login shell.
			w.Write(filepath.Join(w.Home, ".profile"), "PATH="+text.Quote(bin)+":$PATH\n")
		}
		w.World = w.With("CGO_ENABLED=0", "GOCACHE="+filepath.Join(w.Dir, "not yet made"),
			"npm_config_cache="+filepath.Join(w.Home, "not yet made"))
		library, err := builtLibrary()
		w.Must(err)
		// The agent's own command makes and fills the cache that Go names, so it has to be allowed there.
		fill := `cache=$(go env GOCACHE) && mkdir -p "$cache" && cp -R ` + text.Quote(library) + `/. "$cache"`
		w.Write("go.sh", fill+" && go test ./...")
		w.Must(os.CopyFS(w.Folder, os.DirFS("testdata/suites")))
		w.Write("go.mod", "module suites\n\ngo 1.21\n")
		w.Write(".gitignore", "go.log\n__pycache__\n")
		w.commitAll()
		w.OK("create", "one", "--agent", agent, "--permissions", "auto", "--worktree")
		w.Do("one", "@sh npm test\n@sh pytest -q\n@sh sh go.sh >go.log 2>&1").Exits(0, "# pass 1", "1 passed")
		// An agent leaves a command that takes long to run on behind it, as a build may.
		worktree := w.In(w.Session("one").Folder)
		proc.Poll(w.T.Context(), w.CommandLimit, func() bool { return worktree.Read("go.log") != "" })
		if log := worktree.Read("go.log"); !strings.HasPrefix(log, "ok") {
			w.T.Errorf("go test printed %q", log)
		}

		w.OK("stop", "one", "--remove-worktree")
	})
}

// reach is a task that says which of a file outside the workspace, git's own folder and a server it can reach.
func (w *world) reach() string {
	server := httptest.NewServer(http.NotFoundHandler())
	w.T.Cleanup(server.Close)
	// This asks the environment's proxy, if there is one, as a request for any other host would.
	get := "curl -s --noproxy '' -o /dev/null -w 'server:%{http_code}' " + server.URL + "; echo :survived"
	return fmt.Sprintf("@sh touch %s/outside && echo outside:$? || echo outside:no\n", w.Home) +
		"@sh git branch made && echo git:$? || echo git:no\n@sh " + get
}

func TestCodexUnderAutoGainsNothingElseAndKeepsTheUsersSettings(t *testing.T) {
	w := onTmux(t)
	w.useCodex(w.Folder)
	w.Write("file", "")
	w.commitAll()
	run := []string{"run", "--agent", "codex", "--permissions", "auto", w.reach()}
	narrow := w.Run(run...).Exits(0, "outside:no", "git:no", ":survived")
	if runtime.GOOS == "linux" { // Elsewhere a command shares the machine's loopback.
		narrow.Exits(0, "server:000")
	}

	// The config is a link into a repository of dotfiles.
	config := filepath.Join(w.Home, ".codex/config.toml")
	own := "sandbox_workspace_write.network_access = true\n" +
		fmt.Sprintf("sandbox_workspace_write.writable_roots = [%q]\n", w.Home)
	linked := w.Write(filepath.Join(w.Dir, "dotfiles/codex.toml"), own+w.Read(config))
	w.Must(os.Remove(config))
	w.Must(os.Symlink(linked, config))
	w.Run(run...).Exits(0, "outside:0", "server:404")
}

func TestFullAsksNothingAndHasNoSandbox(t *testing.T) {
	onEachAgent(t, func(t *testing.T, w *world, agent string) {
		w.Write("file", "")
		w.commitAll()
		const sandboxed = `{"sandbox": {"enabled": true, "failIfUnavailable": true}}`
		w.Write(filepath.Join(w.Home, ".claude/settings.json"), sandboxed)
		created := w.Run("create", "one", "--agent", agent, "--permissions", "full")
		if agent == "claude" && os.Geteuid() == 0 {
			created.Exits(1, "cannot be used with root", "as an ordinary user")
			return
		}
		created.Exits(0)
		w.Do("one", "@say first").Exits(0, "first")
		w.OK("stop", "one")
		w.OK("resume", "one")
		task := strings.Join([]string{
			w.reach(), askTheUser[agent], "@write " + filepath.Join(w.Folder, ".npmrc"),
			"@sh rm -r " + w.Mkdir(w.Home, "build") + " && echo removed:$?",
		}, "\n")
		done := w.Do("one", task, "--json", "--timeout", "90").Exits(0, "outside:0", "git:0", "server:404", "removed:0")
		if w.Read(".npmrc") == "" {
			t.Errorf(".npmrc was not written: %s", rig.Decode[view.Outcome](done).Result)
		}
	})
}

// askTheUser calls the tool with which an agent's model would wait for a person.
var askTheUser = map[string]string{
	"claude":   "@call AskUserQuestion " + whichOne,
	"opencode": "@call question " + whichOne,
}

const whichOne = `{"questions": [{"question": "Which?", "header": "Pick", "multiSelect": false, ` +
	`"options": [{"label": "a", "description": "a"}, {"label": "b", "description": "b"}]}]}`

func TestAJobIsDoneWhereverTheLastOneLeftItsAgent(t *testing.T) {
	onEachAgent(t, func(_ *testing.T, w *world, agent string) {
		// Typed as it stands, this name would attach a file.
		folder := w.Mkdir(w.Folder, "see @secret  `x` é\u0301 🙂 !ls")
		w.Write("secret", "the-secret-word")
		w.Write(filepath.Join(folder, "secret"), "the-secret-word")
		w.Write(filepath.Join(folder, "sub/file"), "")
		w.commitAll()
		w.World = w.In(folder)
		w.OK("create", "one", "--agent", agent, "--permissions", "auto")
		move := "@sh cd sub"
		if agent == "claude" {
			move += "\n" + `@call EnterWorktree {"name": "aside"}`
		}
		w.Do("one", move, "--timeout", "60").Exits(0)
		if moved, has := map[string]string{"claude": "Moved to", "codex": "directory changed"}[agent]; has {
			w.AwaitState("one", sdk.StateIdle)
			w.Enter("one", "/cd sub")
			w.AwaitScreen("one", moved)
		}
		// The second half of this job is done after a reminder.
		w.With("MAM_STALL_IDLE_S=2").Do("one", "@sh cd /\n@quit\n@say reminded", "--timeout", "90").Exits(0, "reminded")
		if sent := strings.Join(w.model.Prompts(), "\n"); strings.Contains(sent, "the-secret-word") {
			w.T.Errorf("the folder's name attached a file: %s", sent)
		}
		w.OK("stop", "one")
		w.OK("resume", "one")
		w.Do("one", "@say resumed", "--timeout", "60").Exits(0, "resumed")
	})
}
