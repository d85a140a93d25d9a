package scenario

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

var keptPane = regexp.MustCompile(`answer there with: mam attach (\S+)`)

func TestAnAgentThatTrustsEachFolderApartIsAnsweredInEveryCheckoutBeforeARun(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	wary := p.Write(p.Dir+"/wary.sh",
		`test -e "`+p.Dir+`/${PWD##*/}" || set -- --trust "$@"; exec `+rig.Bin+`/mam-example-agent "$@"`)
	p.Configure("agents: {wary: {plugin: example, command: [sh, " + wary + "]}}\n")
	p.add("One")
	p.let("work-1")
	p.let("review-1")

	var asked []string
	for _, words := range []string{"3 of 4", "4 of 4"} {
		refused := p.run("--reviewer", "wary", "--parallel", "2").Exits(1, "Trust this folder?", words)
		folder := filepath.Base(p.Session(keptPane.FindStringSubmatch(refused.Stderr)[1]).Folder)
		asked = append(asked, folder)
		p.let(folder)
	}
	if !slices.Equal(asked, []string{"work-2", "review-2"}) || p.Read(p.Dir+"/steps") != "" {
		t.Errorf("it asked in %q, and took the steps %q", asked, p.Read(p.Dir+"/steps"))
	}
	p.run("--reviewer", "wary", "--parallel", "2").Exits(0, "1 merged")
	p.expectNoAgents()
}

func TestAnAgentThatForgetsItsAnswerStopsARunBeforeItBegins(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	p.Configure("agents: {example: {args: [--trust]}}\n")
	p.add("One")
	person := rig.New(t, mux.Tmux).Mux
	m := person.Start()
	const run = `"$@" task run --agent example --no-gate --permissions auto; echo "exit $?"; exec cat`
	shell := []string{"/bin/sh", "-c", "cd " + text.Quote(p.Folder) + "; " + run, "sh", "env", "-i"}
	terminal := person.Open(m, slices.Concat(shell, p.Environ, []string{p.Mam})...)
	person.AwaitScreen(terminal, "Attach now")
	p.Must(m.Press(t.Context(), terminal, sdk.KeyEnter))
	p.Await("the client", func() bool { return p.Mux.Tmux("list-clients") != "" })
	p.Must(m.Press(t.Context(), terminal, sdk.KeyEnter))
	if screen := person.AwaitScreen(terminal, "exit 1").Screen; !strings.Contains(screen, "has not kept your answer") {
		t.Errorf("the terminal shows:\n%s", screen)
	}
}

func TestAnAgentThatMamPickedIsLeftOutAtADialogAndKeepsNoPane(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	// Only an adapter's name is picked.
	p.Configure("agents: {claude: {plugin: example}, codex: {plugin: example, args: [--trust]}}\n")
	p.add("One")
	p.Run("task", "run", "--no-gate", "--permissions", "auto").Exits(0, "codex is left out", "1 merged")
	p.expectNoAgents()
}

func TestASignalDuringTheTrialIsNoFaultOfAnAgents(t *testing.T) {
	p := newProject(rig.OnTmux(t), "")
	p.Configure("agents: {claude: {plugin: example}, codex: {plugin: example, command: [sh, -c, cat]}}\n")
	p.add("One")
	run := p.Start("task", "run", "--no-gate", "--permissions", "auto")
	p.Await("the trial", func() bool { return strings.Contains(p.OK("status").Stdout, "trial-codex") })
	p.Must(run.Process.Signal(syscall.SIGTERM))
	if said := run.Result().Stderr; strings.Contains(said, "left out") || strings.Contains(said, "still starting") {
		t.Error(said)
	}
}
