package scenario

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/ui/cli"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/mqtttest"
)

// pages returns the README, the manual and the skills, by path.
func pages(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, pattern := range []string{
		"README.md", "docs/*.md", "docs/*/*.md", "host/internal/action/skills/*/SKILL.md",
	} {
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
// The SDK's scenario compiles and tests a new adapter, so here the example adapter stands in for its binary.
const asAReader = `
make() { :; }
go() {
	case "$1 $2" in
	"build -o") grep -q '^package main' "$4"/*.go; mkdir -p "$3"; cp -f "$(command -v mam-plugin-example)" "$3$4";;
	"test ./...") test -f go.mod;;
	*) false;;
	esac
}
mam() {
	case "$1 $2" in
	"attach "*) set -- "$@" --json;;
	"reset --all") set -- "$@" --yes;;
	"loop --task") task=$3; shift 3; set -- loop --task "$task
@sh touch made-by-$$
@say [VERDICT: PASS]" "$@";;
	"task run")
		for id in $(command mam task list | grep -o '^t[0-9]*'); do
			command mam task edit $id --goal "@say [VERDICT: PASS]"
		done
		command mam "$@"; return;;
	"worker enrol") export MAM_WORKER_KEY=$(command mam "$@"); return;;
	"worker "*)
		if test -n "$worker"; then kill $worker; wait $worker; rm "$HOME/served"; fi
		(exec mam "$@") >"$HOME/served" 2>&1 &
		worker=$!
		until grep -qs Serving "$HOME/served"; do kill -0 $worker; sleep 0.05; done; return;;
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
			w := readersWorld(rig.OnTmux(t), page, script)
			// The world has its own broker and git remote, and the example agent takes no real agent's arguments.
			script = regexp.MustCompile(`(?m)^export (MQTT|MAM_GIT_REMOTE).*$| -- .*$`).ReplaceAllString(script, "")
			// An adapter must have the name that it gives itself.
			script = strings.ReplaceAll(script, "acme", "example")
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
func readersWorld(w *rig.World, page, script string) *rig.World {
	const plan = "- [ ] One\n  @sh touch one\n  @say [VERDICT: PASS]\n"
	w.Configure("agents: {claude: {plugin: example}, codex: {plugin: example}}")
	tools := w.Mkdir(w.Dir, "tools")
	w.Must(os.Symlink("/usr/bin/true", tools+"/go"))
	w = w.With("PATH=" + tools + ":" + rig.Bin + ":" + w.Mux.BinDir + ":/usr/bin:/bin")
	w.Spawn("sh", "-c", "git init -q && git -c user.name=test -c user.email=test@example.invalid commit -q "+
		"--allow-empty -m begin").Result().Exits(0)
	switch {
	case strings.Contains(script, "MQTT_BROKER"):
		w.Write("plan.md", plan)
		w.Spawn("git", "init", "-q", "--bare", w.Dir+"/depot.git").Result().Exits(0)
		// A reader has only the keys that the page has them make.
		return w.With(mqtttest.New(w.T).Environ()...).With("MAM_REMOTE_KEY=", "MAM_GIT_REMOTE="+w.Dir+"/depot.git")
	case strings.Contains(script, "task import plan.md"):
		w.Write("plan.md", regexp.MustCompile("(?s)```markdown\n(.*?)```").FindStringSubmatch(page)[1])
	case strings.Contains(script, "plan.md"):
		w.Write("plan.md", plan)
	case strings.Contains(script, "mam import"):
		w.Write(".mam/agent-sessions.yaml", "tmux_sessions: []\n")
	case strings.Contains(script, "-claude-01") && !strings.Contains(script, "mam create"):
		w.OK("create", "--agent", "claude", "--role", "creator")
		w.OK("create", "--agent", "claude", "--role", "reviewer")
	}
	return w
}

// transcriptCommand matches a command of a transcript: a line, or more where a here-document or a quotation goes on.
var transcriptCommand = regexp.MustCompile(`(?m)^\$ (.*<<'END'\n(?s:.*?)\nEND|(?:[^'\n]|'[^']*')*)\n`)

// masked replaces what differs from run to run.
func masked(transcript string) string {
	for _, mask := range [][2]string{
		// A terminal shows a loop's progress as a table that it then clears, and a pipe as lines.
		{`(?m)^round \d+: .*\n`, ""},
		{`(?m)^t\d+ \(.*\) is .*\n`, ""},
		// The checks before a run go side by side.
		{`(?m)^Trying the .*$`, "Trying"},
		// Tokens are counted a moment after a job ends.
		{`(?m)^Tokens: \d+\n`, ""},
		// A summary says when its run began, and what it has taken.
		{`Since \w+ \d+ \w+ \d\d:\d\d`, "Since"},
		{`(?m)\b(\d+m)?\d+s( of work, \d+ tokens| +\d+$)`, "COST"},
		{`loop-\w+-\w+`, "LOOP"},
		{`\b[0-9a-f]{7,40}\b`, "ID"},
		{`\d\d:\d\d:\d\d|\d+\.\ds`, "TIME"},
		{` +`, " "},
	} {
		transcript = regexp.MustCompile(mask[0]).ReplaceAllString(transcript, mask[1])
	}
	return transcript
}

func TestTheTutorialPrintsWhatItShows(t *testing.T) {
	w := rig.OnTmux(t)
	var shown string
	for _, block := range regexp.MustCompile("(?ms)^```console\n(.*?)^```").
		FindAllStringSubmatch(pages(t)["docs/tutorial.md"], -1) {
		shown += block[1]
	}
	if !strings.Contains(shown, "$ mam loop land") {
		t.Fatal("the tutorial has no transcript that lands a change")
	}
	// The script echoes each command from its arguments, and then runs it.
	argv := []string{"sh", "-c", `exec 2>&1; for line; do printf '$ %s\n' "$line"; eval "$line" || exit; done`, "sh"}
	for _, command := range transcriptCommand.FindAllStringSubmatch(shown, -1) {
		argv = append(argv, command[1])
	}
	w.Write(filepath.Join(w.Home, ".gitconfig"), "[user]\nname = test\nemail = test@example.invalid\n")
	printed := w.With("PATH=" + rig.Bin + ":" + w.Mux.BinDir + ":/usr/bin:/bin").Spawn(argv...).Result().Exits(0).Stdout
	printed = strings.ReplaceAll(printed, w.Home, "~")
	if difference := diff.Diff("shown", []byte(masked(shown)), "printed", []byte(masked(printed))); difference != nil {
		t.Errorf("docs/tutorial.md is stale:\n%s\nThe whole transcript is now:\n%s", difference, printed)
	}
}

var codeBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```")

// anchors returns the names by which a link can lead to a page's headings.
func anchors(page string) []string {
	var names []string
	prose := codeBlock.ReplaceAllString(page, "")
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose, -1) {
		name := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func TestEveryLinkInTheDocsLeadsSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	all := pages(t)
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for name, page := range all {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
			target, anchor := name, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(name), match[1])
			}
			if _, err := os.Stat(filepath.Join(rig.Root, target)); err != nil {
				t.Errorf("%s links to %s, which is missing", name, target)
			} else if anchor != "" && !slices.Contains(anchors(all[target]), anchor) {
				t.Errorf("%s links to #%s in %s, which has no such heading", name, anchor, target)
			}
		}
		if strings.HasPrefix(name, "docs/") && !strings.Contains(all["README.md"], "]("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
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
