package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/cli"
	"mam.local/mam/host/test/rig/sim"
)

type allowance struct {
	Allowed, Changed bool
	Commands         map[string]string
	Lists            map[string][]string
	WorktreeInclude  config.Include
}

// setting returns a setting's value, as mam config gives it.
func (sh shell) setting(key string) string {
	sh.T.Helper()
	for _, e := range decode[struct{ Settings []config.Entry }](sh.ok("config", "--json")).Settings {
		if e.Key == key {
			return e.Value
		}
	}
	return ""
}

// expectGate fails the test unless this gate is in force, and commands give this one warning, or none.
func (sh shell) expectGate(gate, warning string) {
	sh.T.Helper()
	if got := sh.setting("validate"); got != gate {
		sh.T.Errorf("the gate is %q, want %q", got, gate)
	}
	for _, command := range []string{"config", "status"} {
		r := sh.ok(command).says(warning)
		want := min(1, len(warning))
		if strings.Count(r.stderr, "warning") != want || strings.Count(r.stderr, "`mam allow`") != want {
			sh.T.Errorf("want %d warnings: %s", want, r)
		}
	}
}

func TestAProposalIsInForceFromItsAllowingToItsNextChange(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.configure("validate: mine")
		sh.ok("allow").prints("proposes nothing")
		sh.write("mam.yaml", "validate: theirs\nprotected: .ci")
		sh.expectGate("mine", "new proposal (protected, validate)")
		sh.ok("config", "--json").prints("new proposal")

		sh.run("allow").exits(cli.Failed, "theirs", "--yes")
		sh.typing("\n").run("allow").exits(cli.Failed, "nothing was changed")
		sh.expectGate("mine", "new proposal")
		if r := sh.typing("y\n").ok("allow").
			says("theirs", ".ci", "no sandbox"); strings.Contains(r.stderr, "warning") {
			t.Errorf("it warns of what it is there to settle: %s", r)
		}
		sh.write("mam.yaml", "protected: [.ci] # ours\njob_timeout: 5\nvalidate: theirs")
		sh.expectGate("theirs", "")
		sh.ok("allow").prints("already").says("theirs")

		sh.write(config.IncludeFile, ".env\n")
		sh.expectGate("mine", "changed its proposal (protected, validate, .worktreeinclude)")
		sh.ok("allow", "--yes").says(".worktreeinclude", ".env")
		sh.expectGate("theirs", "")

		sh.write("mam.yaml", "validate: theirs\nprotected: ../x")
		sh.expectGate("mine", "not a path inside")
		sh.run("allow", "--yes").exits(cli.Failed, "protected", "not a path inside")
	})
}

func TestAnAllowanceIsForOneWorkspaceAndCanBeRevokedWhateverItsFileHolds(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		other := filepath.Dir(sh.write(filepath.Join(t.TempDir(), "mam.yaml"), "validate: theirs"))
		sh.write("mam.yaml", "validate: theirs")
		sh.ok("allow", "--yes")
		sh.ok("config", "--workspace", other).says("new proposal")
		sh.ok("allow", "--revoke", "--workspace", other).prints("Nothing was allowed")
		sh.expectGate("theirs", "")

		sh.write("mam.yaml", "validate: [")
		sh.run("allow", "--yes").exits(cli.Failed, "mam.yaml")
		if got := decode[allowance](sh.ok("allow", "--revoke", "--json")); got.Allowed || !got.Changed {
			t.Errorf("got %+v", got)
		}
		sh.write("mam.yaml", "validate: theirs")
		sh.expectGate("", "new proposal")
	})
}

func TestAllowShowsEveryCharacterOfWhatItAllows(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		long := "mam up; " + strings.Repeat(`x\n`, 500)
		sh.write("mam.yaml", "validate: "+long+"\n"+`worktree_setup: "rm x\r\e[2Kls\n\u202e\u200bb\n"`+"\n"+
			`worktree_teardown: '"a\n"'`+"\n"+`worktree_copy: ["a\nb", "c "]`+"\nworktree_inputs: []")
		sh.write(config.IncludeFile, "\x1b[8m.env\n")
		r := sh.ok("allow", "--yes", "--json", "--workspace", sh.Workspace).says(
			"    "+long+"\n", `    "rm x\r\x1b[2Kls\n"`+"\n"+`    "\u202e\u200bb\n"`+"\n\n", `    "\"a\\n\""`,
			`    "a\nb"`+"\n"+`    "c "`, "worktree_inputs, an empty list", `    "\x1b[8m.env"`,
		)
		got := decode[allowance](r)
		if !got.Allowed || !got.Changed || got.Commands["worktree_setup"] != "rm x\r\x1b[2Kls\n\u202e\u200bb\n" ||
			!slices.Equal(got.Lists["worktree_copy"], []string{"a\nb", "c "}) ||
			got.WorktreeInclude.Text != "\x1b[8m.env\n" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAllowIsRefusedInASessionsPane(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.write("mam.yaml", "validate: theirs")
		sh.with("MAM_SESSION=named").run("allow", "--yes").exits(cli.Failed, "`mam allow`", "session named")
		parent, err := proc.Find(os.Getppid())
		sh.Must(err)
		sh.Start("one", sim.Obeys)
		runAs := func(run session.Run) {
			_, err := sh.Registry.ChangeSession(t.Context(), sh.Session("one").ID,
				func(_ *registry.Tx, s *session.Session) error {
					s.Run = run
					return nil
				})
			sh.Must(err)
		}
		own := sh.Session("one").Run
		for _, run := range []session.Run{{Agent: parent.ID}, {Keeper: parent.ID}} {
			runAs(run)
			sh.run("allow", "--yes").exits(cli.Failed, "session one")
			sh.run("allow", "--yes", "--workspace", t.TempDir()).exits(cli.Failed, "session one")
		}
		runAs(own)
		if gate := sh.setting("validate"); gate != "" {
			t.Errorf("the gate is %q", gate)
		}
		sh.ok("allow", "--yes")
	})
}

func TestOnlyAnAllowedSetUpReachesSessionsAndLoops(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.write("mam.yaml", "worktree_copy: .env")
		sh.beginLoops("PASS")
		for _, want := range [][]string{nil, {".env"}} {
			place, err := git.Locate(".")
			sh.Must(err)
			c, err := core.New(sh.environ, place, t.Output())
			sh.Must(err)
			sh.Must(sh.connect(c, t.Context()))
			if got := c.Sessions.Config.WorktreeCopy; !slices.Equal(got, want) ||
				(c.Unallowed() == nil) != (want != nil) {
				t.Errorf("sessions get %q, want %q: %v", got, want, c.Unallowed())
			}
			sh.Must(c.Close(t.Context()))

			id := decode[struct {
				ID loop.ID `json:"loop_id"`
			}](sh.ok("loop", "--task", "add a line", "--json")).ID
			l, err := sh.Registry.Loop(t.Context(), id)
			sh.Must(err)
			if !slices.Equal(l.Setup.Copy, want) {
				t.Errorf("the loop gets %q, want %q", l.Setup.Copy, want)
			}
			sh.ok("allow", "--yes")
			sh.git("commit", "-qam", "keep")
		}
	})
}

func TestTheIncludeFileOfABareRepositoryIsBesideItsSettingsOrElseInItsHome(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.git("init", "-q", "--bare", "--template=", ".bare")
		sh.write(".git", "gitdir: .bare\n")
		sh.write("mam.yaml", "job_timeout: 5")
		sh.git("--work-tree=.", "commit", "-qm", "begin", "--allow-empty")
		sh.git("worktree", "add", "-q", "work")
		for _, folder := range []string{"work", "."} {
			sh.write(filepath.Join(folder, config.IncludeFile), folder)
			if got := sh.setting(config.IncludeFile); got != folder {
				t.Errorf("got %q, want %q", got, folder)
			}
		}
	})
}

func TestCommandsThatNeedNoRegistryOpenNoneUnlessThereIsAProposalAndOutliveABrokenOne(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		home := t.TempDir()
		sh = sh.with("MAM_HOME=" + home)
		sh.write(filepath.Join(home, "state/registry.db"), strings.Repeat("not a database", 100))
		if r := sh.ok("config"); r.stderr != "" {
			t.Errorf("with no proposal: %s", r)
		}
		sh.write("mam.yaml", "validate: theirs")
		sh.ok("config").says("cannot tell if").omits("theirs")
		sh.run("doctor").exits(cli.Failed).prints("fail  registry")
	})
}
