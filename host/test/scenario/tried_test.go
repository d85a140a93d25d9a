package scenario

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ui/doctor"
	"mam.local/mam/host/test/rig"
)

func TestATrialOfTheUsersAgentAsksFirstAndErasesOnlyItsOwnConversation(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		w.OK("plugin", "install", examplePackage(w, "1"), "--yes")
		w.Configure("agents: {work: {plugin: example, env: {MAM_EXAMPLE_HOME: ~/work}}}")
		w.OK("create", "mine", "--agent", "work")
		w.Do("mine", "hello").Exits(0)
		w.Configure(w.Read(w.Home+"/.config/mam/config.yaml") +
			"\nnotify_command: echo $MAM_NOTICE >>" + w.Dir + "/told")

		w.Run("doctor", "--agent", "work").Exits(1, "--try")
		w.Run("doctor", "--try", "--agent", "wrok", "--yes").Exits(1, "no agent named")
		w.Run("doctor", "--try", "--agent", "agy", "--yes").Exits(1, "agy is not on PATH")
		w.Run("doctor", "--try", "--agent", "work").Exits(1, "a few tokens", "--yes")
		w.Run("doctor", "--try", "--agent", "Work", "--yes").Exits(0, "ok    job", "ok    resume", "ok    purge")

		kept, _ := os.ReadDir(w.Home + "/work/conversations")
		scratches, _ := filepath.Glob(w.Temp + "/mam-try*")
		if len(kept) != 1 || len(scratches) > 0 || strings.Contains(w.Read(w.Dir+"/told"), "trial") {
			t.Errorf("kept %v, left %q, told %q", kept, scratches, w.Read(w.Dir+"/told"))
		}
		expectNoTrial(w)
		w.Do("mine", "@say unharmed").Exits(0, "unharmed")
	})
}

func TestATrialSavesTheScreenThatItCouldNotReadAndOnlyWarnsWithoutAPurge(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure(`agents: {odd: {command: [sh, -c, 'printf ready:; read -r _; echo a new look; sleep 600'],
  idle: '^ready:\z', working: busy}}`)
	trial := w.Start("doctor", "--try", "--agent", "odd", "--yes")
	var folders []os.DirEntry
	w.Await("a saved screen", func() bool {
		folders, _ = os.ReadDir(w.Folder)
		return len(folders) == 1 && w.Read(folders[0].Name()+"/unknown-1.ansi") != ""
	})
	w.Must(trial.Process.Signal(os.Interrupt))
	trial.Result().Exits(1, "fail  job", "saved in mam-screens-odd-", "ok    clean-up")
	expectNoTrial(w)
	w.Run("explain", folders[0].Name()+"/unknown-1.ansi", "--agent", "odd").Exits(0, "a new look", "no pattern matches")

	w.Configure(described())
	w.Run("doctor", "--try", "--agent", "plain", "--yes").Exits(0, "ok    resume", "warn  purge")
}

func TestATrialThatStopsAtADialogAsksForATerminalAndOffersNoPane(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure("agents: {wary: {plugin: example, args: [--trust]}}")
	got := w.Run("doctor", "--try", "--agent", "wary", "--yes")
	got.Exits(1, "is asking", "in a terminal")
	if strings.Contains(got.Stdout, "mam attach") {
		t.Error(got.Stdout)
	}
}

func TestAnAgentThatIsNewerThanTheTestedOneGetsANote(t *testing.T) {
	w := rig.OnTmux(t)
	w = withProgram(withProgram(w, "grok", "echo 'grok 1.0.1000 (abc)'"), "qwen", "echo 0.9.0")
	w = withProgram(w, "pi", "exit 1")
	for _, c := range rig.JSON[[]doctor.Check](w, "doctor") {
		want := map[string]string{
			"agent grok": `version 1.0.1000\. Note: .* tested with 1\.0\.`, "agent qwen": `version 0.9.0$`,
			"agent pi": "tells no version",
		}[c.Name]
		if want != "" && (c.Result != doctor.OK || !regexp.MustCompile(want).MatchString(c.Detail)) {
			t.Errorf("got %+v", c)
		}
	}
}

func TestEachAdapterNamesTheVersionThatIsPinnedAndThatTheManualGives(t *testing.T) {
	w := rig.OnTmux(t)
	pins := w.Read(rig.Root+"/scripts/install-agents.sh") + w.Read(rig.Root+"/scripts/install-more-agents.sh")
	manual := w.Read(rig.Root + "/docs/reference/agents.md")
	for _, p := range rig.JSON[[]doctor.Plugin](w, "plugin", "list") {
		if slices.Contains([]string{"agy", "example", "generic"}, p.Name) {
			continue
		}
		version := regexp.QuoteMeta(p.TestedVersion)
		if !regexp.MustCompile(p.Name+`[\w/-]*(@|==)`+version+`[ '"]`).MatchString(pins) ||
			!regexp.MustCompile(`\| \[`+p.Name+`\].* `+version+` \|`).MatchString(manual) {
			t.Errorf("%s was tested with %q, which is not its pin or not in the manual's table",
				p.Name, p.TestedVersion)
		}
	}
}

func TestAnAdaptersOptionsAreShownCheckedAndPassedOn(t *testing.T) {
	w := rig.OnTmux(t)
	w.Run("config").Exits(0, "agents.gemini.options.include_mam", "asks before each report")
	w.Configure("agents: {Work: {plugin: gemini, options: {Include_Mam: perhaps, include_man: true}}}")
	shown := w.Run("config").Exits(0, "no option include_man; did you mean include_mam?")
	if !regexp.MustCompile(`agents.work.options.include_mam +perhaps +/.*config.yaml`).MatchString(shown.Stdout) {
		t.Error(shown.Stdout)
	}
	w.Run("doctor").Exits(0, "warn  settings", "include_man")
	w = withProgram(w, "gemini", "exit 1").In(w.Mkdir(w.Dir, "plain"))
	w.Run("create", "--agent", "work").Exits(1, `include_mam is "perhaps"`)
}

func TestATrialSparesAServerThatItsAgentStartedAndThatOthersUse(t *testing.T) {
	w := rig.OnTmux(t)
	socket, released := filepath.Join(w.Mux.Dir, "users"), filepath.Join(w.Dir, "released")
	tmux := w.Mux.Server.Program + " -f /dev/null -S " + socket
	w = withProgram(w, "wrapper", tmux+" new -d -s agents sleep 600\nuntil test -e "+released+"; do sleep 0.1; done\n"+
		`exec `+rig.Bin+`/mam-example-agent "$@"`)
	w.Configure("agents: {work: {plugin: example, command: wrapper}}")
	trial := w.Start("doctor", "--try", "--agent", "work", "--yes")
	w.Await("the server", func() bool { return w.Spawn("sh", "-c", tmux+" has -t agents").Result().Code == 0 })
	w.Spawn("sh", "-c", tmux+" new -d -s mine sleep 600").Result().Exits(0)
	w.Write(released, "")
	trial.Result().Exits(0, "ok    clean-up")
	w.Spawn("sh", "-c", tmux+" has -t mine").Result().Exits(0)
}
