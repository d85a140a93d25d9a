package scenario

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/ui/cli"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/mqtttest"
)

// pages returns the README, the manual and the skills, by path.
func pages(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, pattern := range []string{"README.md", "docs/*.md", "host/internal/action/skills/*/SKILL.md"} {
		files, _ := filepath.Glob(filepath.Join(rig.Root, pattern))
		if len(files) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			all[strings.TrimPrefix(file, rig.Root+"/")] = string(content)
		}
	}
	return all
}

// asAReader stands in for what a reader has and a test has not: a terminal, a second shell for a worker,
// a project with tests, and a model that gives a verdict. Each command must exit 0, or 7 for an open job.
const asAReader = `
make() { :; }
go() { case $PWD in */acme-adapter) command go "$@";; esac; }
mam() {
	case "$1 $2" in
	"attach "*) set -- "$@" --json;;
	"reset --all") set -- "$@" --yes;;
	"loop --task") task=$3; shift 3; set -- loop --task "$task
@sh touch made-by-$$
@say [VERDICT: PASS]" "$@";;
	"worker "*) command mam "$@" >/dev/null 2>&1 & return;;
	esac
	command mam "$@" || [ $? = 7 ]
}
`

func TestEveryCommandInAShellBlockOfTheDocsAndSkillsRuns(t *testing.T) {
	block := regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	for name, page := range pages(t) {
		var script string
		for _, match := range block.FindAllStringSubmatch(page, -1) {
			script += match[1]
		}
		if !strings.Contains(script, "mam ") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			w := readersWorld(rig.OnTmux(t), script)
			script = regexp.MustCompile(`(?m)^export MQTT.*$`).ReplaceAllString(script, "")
			if strings.Contains(script, "0a1b2c3d ") {
				id := w.Submit("human", "a job to practise on")
				w.OK("report", ".mam/jobs/"+id, "question", "--detail", "which database?")
				script = strings.ReplaceAll(script, "0a1b2c3d", id)
			}
			w.Spawn("sh", "-exc", asAReader+script).Result().Exits(0)
		})
	}
}

// readersWorld has what a page takes for granted, with the example agent under each real agent's name.
func readersWorld(w *rig.World, script string) *rig.World {
	w.CommandLimit *= 5
	w.Configure("agents: {claude: {plugin: example}, codex: {plugin: example}}")
	tools := w.Mkdir(w.Dir, "tools")
	path := "PATH=" + tools + ":" + rig.Bin + ":" + w.Mux.BinDir + ":/usr/bin:/bin"
	if strings.Contains(script, "mam plugin new") {
		settings, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
		w.Must(err)
		dirs := strings.Split(string(settings), "\n")
		w.Must(os.Symlink(dirs[0]+"/bin/go", tools+"/go"))
		return w.With(path, "GOCACHE="+dirs[1], "GOMODCACHE="+dirs[2], "GOPROXY=off",
			"GOFLAGS=-buildvcs=false -ldflags=-s")
	}
	w.Must(os.Symlink("/usr/bin/true", tools+"/go"))
	w = w.With(path)
	w.Spawn("sh", "-c", "git init -q && git -c user.name=test -c user.email=test@example.invalid commit -q "+
		"--allow-empty -m begin").Result().Exits(0)
	switch {
	case strings.Contains(script, "MQTT_BROKER"):
		return w.With(mqtttest.New(w.T).Environ()...)
	case strings.Contains(script, "mam import"):
		w.Write(".mam/agent-sessions.yaml", "tmux_sessions: []\n")
	case strings.Contains(script, "-claude-01") && !strings.Contains(script, "mam create"):
		w.OK("create", "--agent", "claude", "--role", "creator")
		w.OK("create", "--agent", "claude", "--role", "reviewer")
	}
	return w
}

// exists fails the test unless mam has the command and the flags that some words show.
func exists(t *testing.T, where, shown string) {
	t.Helper()
	words := strings.Fields(strings.NewReplacer("[", " ", "]", " ").Replace(shown))[1:]
	if end := slices.IndexFunc(words, func(word string) bool {
		return slices.Contains([]string{"--", "|", ">", "#"}, word)
	}); end >= 0 {
		words = words[:end]
	}
	root := cli.Commands()
	cmd, rest, err := root.Find(words)
	if err != nil || cmd.HasSubCommands() && len(rest) > 0 &&
		regexp.MustCompile(`^[a-z][a-z-]*$`).MatchString(rest[0]) {
		t.Errorf("%s shows `%s`, which is no command", where, shown)
		return
	}
	for _, word := range rest {
		if name, ok := strings.CutPrefix(word, "--"); ok && name != "help" {
			name, _, _ = strings.Cut(name, "=")
			if cmd.Flag(name) == nil {
				t.Errorf("%s shows `%s`, and there is no --%s", where, shown, name)
			}
		}
	}
}

func TestEveryCommandAndFlagInTheDocsTextExists(t *testing.T) {
	for name, page := range pages(t) {
		for _, match := range regexp.MustCompile("`(mam [^`]+)`").FindAllStringSubmatch(page, -1) {
			exists(t, name, match[1])
		}
	}
}

func TestEveryHelpHasAnExampleThatExists(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, "mam ") && !cmd.Hidden {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "mam ") {
				exists(t, cmd.CommandPath()+" --help", line)
			}
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(cli.Commands())
}
