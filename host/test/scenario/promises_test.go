package scenario

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

var released = flag.String("released", "", "record testdata/released with the programs in this `folder`")

// keeps checks that today's mam has every line that the release had.
func keeps(w *rig.World, file string, describe func(*rig.World) []string) {
	if *released != "" {
		w.Mam = filepath.Join(*released, "mam")
		w.Must(os.WriteFile(file, []byte(strings.Join(describe(w), "\n")+"\n"), 0o600))
		return
	}
	promised, err := os.ReadFile(file)
	w.Must(err)
	today := describe(w)
	for promise := range strings.SplitSeq(strings.TrimSpace(string(promised)), "\n") {
		if !slices.Contains(today, promise) {
			w.T.Errorf("gone or changed: %s", promise)
		}
	}
}

func TestEveryReleasedCommandAndFlagIsKept(t *testing.T) {
	keeps(rig.OnTmux(t), "testdata/released/commands.txt", func(w *rig.World) []string { return commandsBelow(w) })
}

var (
	commandInHelp = regexp.MustCompile(`(?m)^  ([a-z][a-z-]+) +[A-Z]`)
	flagInHelp    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[a-z0-9-]+)( \S)?`)
)

func commandsBelow(w *rig.World, path ...string) []string {
	name := strings.Join(append([]string{"mam"}, path...), " ")
	lines := []string{name}
	_, help, _ := strings.Cut(w.OK(append(slices.Clone(path), "--help")...).Stdout, "Usage:")
	own, _, _ := strings.Cut(help, "Global Flags:")
	for _, match := range flagInHelp.FindAllStringSubmatch(own, -1) {
		value := ""
		if match[3] != "" {
			value = " VALUE"
		}
		for _, spelling := range match[1:3] {
			if spelling != "" && match[2] != "--help" {
				lines = append(lines, name+" "+spelling+value)
			}
		}
	}
	for _, match := range commandInHelp.FindAllStringSubmatch(own, -1) {
		if match[1] != "mam" {
			lines = append(lines, commandsBelow(w, append(slices.Clone(path), match[1])...)...)
		}
	}
	return lines
}

func TestEveryReleasedAnswerKeepsItsExitCodeAndKeys(t *testing.T) {
	keeps(rig.OnTmux(t), "testdata/released/answers.txt", func(w *rig.World) []string {
		lines := map[string]bool{}
		tour(w, func(label string, args ...string) rig.Result {
			r := w.Run(append([]string{"--json"}, args...)...)
			lines[fmt.Sprintf("%s: exit %d", label, r.Code)] = true
			for path, value := range leaves(w, r.Stdout) {
				lines[fmt.Sprintf("%s: %s %T", label, position.ReplaceAllString(path, "[]"), value)] = true
			}
			return r
		})
		return slices.Sorted(maps.Keys(lines))
	})
}

var position = regexp.MustCompile(`\[\d+\]`)

// leaves returns the plain values of a JSON text by their paths, such as .steps[0].kind.
func leaves(w *rig.World, encoded string) map[string]any {
	w.T.Helper()
	found := map[string]any{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				walk(path+"."+key, member)
			}
		case []any:
			for i, element := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), element)
			}
		default:
			found[path] = value
		}
	}
	var value any
	if err := json.Unmarshal([]byte(encoded), &value); err != nil {
		w.T.Fatalf("%v: %s", err, encoded)
	}
	walk("", value)
	return found
}

// passingTask has each creator write a file, and the reviewer pass it once there is no file called hold.
func passingTask(w *rig.World) string {
	return "the task\n@sh case $MAM_SESSION in reviewer*) while test -f " + w.Dir + "/hold; do sleep 0.05; done; " +
		"echo '[VERDICT: PASS]';; *) echo work > by-$MAM_SESSION;; esac"
}

func beginRepository(w *rig.World) {
	tm := team{World: w}
	w.Write("tracked", "one\n")
	tm.git("init", "-q", "--template=", "-b", "main")
	tm.git("add", ".")
	tm.git("commit", "-qm", "begin")
}

// tour is a day with mam, in which each command that has a result gives one.
func tour(w *rig.World, run func(label string, args ...string) rig.Result) {
	plain := func(args ...string) { run(strings.Join(args, " "), args...) }
	beginRepository(w)
	plain("version")
	plain("config")
	plain("plugin", "list")
	plain("plugin", "verify", "example")
	plain("doctor")
	plain("create", "creator", "--agent", "example", "--permissions", "auto")
	plain("create", "reviewer", "--agent", "example", "--role", "reviewer")
	plain("peek", "creator")
	plain("attach", "creator")
	plain("stop", "nobody")

	submit := func(label, to, prompt string, flags ...string) string {
		r := run("job submit "+label, append([]string{"job", "submit", "--to", to, "--prompt", prompt}, flags...)...)
		return string(rig.Decode[view.Job](r).JobID)
	}
	done := submit("completed", "creator", "@say hello", "--wait", "--validate", "echo checked")
	submit("failed", "creator", "@fail no", "--wait")
	submit("out of time", "human", "decide", "--wait", "--timeout", "0.1")
	submit("--dry-run", "creator", "hello", "--dry-run")
	asking := submit("to a person", "human", "decide")
	run("report", "report", ".mam/jobs/"+asking, "question", "--detail", "which?")
	run("job wait asking", "job", "wait", asking)
	plain("top")
	run("job reply", "job", "reply", asking, "that one")
	run("job extend", "job", "extend", asking, "60")
	run("job cancel", "job", "cancel", asking)
	run("job wait several", "job", "wait", done, asking)
	for _, command := range []string{"show", "logs", "verify"} {
		run("job "+command, "job", command, done)
	}

	run("loop", "loop", "--task", passingTask(w), "--target-agent", "creator")
	plain("loop", "land", "--branch", "done")
	for _, command := range []string{"list", "show", "wait", "diff"} {
		plain("loop", command)
	}
	plain("job", "list")
	plain("job", "list", "--tree")
	plain("status")
	plain("log")

	conversation := string(w.Session("creator").ConversationID)
	plain("conversation", "list")
	run("conversation verify", "conversation", "verify", conversation)
	run("conversation in-use", "conversation", "in-use", conversation)
	plain("stop", "creator", "--reason", "done")
	run("conversation purge", "conversation", "purge", conversation, "--dry-run")
	plain("resume", "creator")
	plain("reset", "creator", "--yes")
	plain("stop", "reviewer", "--purge-conversation", "--yes")
	plain("reconcile")
	plain("job", "prune", "--all", "--yes")
	plain("run", "--agent", "example", "hello")
	w.Write("mam.yaml", "team:\n  - {name: member, agent: example}\n")
	plain("init")
	plain("up")
	plain("down")
}
