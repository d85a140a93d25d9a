package example_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/example"
	"mam.local/mam/sdk/sandbox"
)

const pointer = "Job 0a1b2c3d from mam: read the file .mam/jobs/0a1b2c3d/brief.md and do what it says"

var (
	adapter example.Adapter
	// programs holds the agent, and a mam that only logs the reports.
	programs string
)

func TestMain(m *testing.M) {
	sandbox.Main()
	programs = must(os.MkdirTemp("", "example it's"))
	defer os.RemoveAll(programs)
	// Unlike go build, go run keeps the linked program in its cache.
	build := exec.Command("go", "run", "-buildvcs=false", "-exec", "cp", "./mam-example-agent", programs)
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build the agent: %v\n%s", err, out))
	}
	check(os.WriteFile(programs+"/mam", []byte("#!/bin/sh\necho \"$3\" >> \"$2/events\"\n"), 0o700))
	m.Run()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// pane is the real agent in a private tmux server, 44 columns wide.
type pane struct {
	sdk.Pane
	t               *testing.T
	home            sdk.Home
	socket, mailbox string
}

func start(t *testing.T, task string, args ...string) *pane {
	t.Parallel()
	dir := must(filepath.EvalSymlinks(must(os.MkdirTemp("", "ex"))))
	p := &pane{t: t, socket: dir + "/s", home: sdk.Home{Roots: map[sdk.RootName]string{"home": dir + "/.mam-example"}}}
	p.Folder = dir + "/작업 it's"
	p.mailbox = p.Folder + "/.mam/jobs/0a1b2c3d"
	check(os.MkdirAll(p.mailbox, 0o700))
	report := "    " + shellquote.Join(programs+"/mam", "report", p.mailbox)
	brief := report + " started\n" + report + ` completed --detail "summary" --file ` +
		shellquote.Join(p.mailbox+"/result.md")
	check(os.WriteFile(p.mailbox+"/brief.md", []byte(brief+"\n## Task\n\n"+task), 0o600))

	plan := must(adapter.Launch(t.Context(), p.home, sdk.LaunchRequest{Args: args}))
	p.Conversation = plan.Conversation
	started := time.Now()
	pid := p.tmux(append([]string{
		"new", "-dP", "-F#{pane_pid}", "-x44", "-y19", "-c", p.Folder, programs + "/mam-example-agent",
	}, plan.Args...)...)
	p.Processes = []sdk.Process{{PID: must(strconv.Atoi(strings.TrimSpace(pid))), Started: started.Add(-time.Minute)}}
	t.Cleanup(func() {
		_ = exec.Command("tmux", "-S", p.socket, "kill-server").Run() // It has gone already if the agent has.
		os.RemoveAll(dir)
	})
	return p
}

func (p *pane) tmux(args ...string) string {
	cmd := exec.Command("tmux", append([]string{"-u", "-f/dev/null", "-S", p.socket}, args...)...)
	cmd.Env = []string{"HOME=" + filepath.Dir(p.socket), "PATH=" + os.Getenv("PATH")}
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("tmux %q: %v", args, err)
	}
	return string(out)
}

func (p *pane) submit(line string) { p.tmux("setb", line, ";", "pasteb", "-p", ";", "send", "Enter") }

func (p *pane) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.mailbox, name))
	return string(data)
}

func (p *pane) until(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("never saw %s; events %q; screen:\n%s", what, p.read("events"), p.Screen)
		}
	}
}

// await waits for a state, with these events reported and this text in the box, however it wraps.
func (p *pane) await(state sdk.State, events, box string) (seen sdk.Observation) {
	p.t.Helper()
	squeeze := strings.NewReplacer(" ", "", "\n", "").Replace
	p.until(fmt.Sprintf("%s after %q with %q in the box", state, events, box), func() bool {
		p.Screen = p.tmux("capturep", "-pe")
		seen = must(adapter.Observe(p.t.Context(), p.home, []sdk.Pane{p.Pane}))[0]
		return seen.State == state && squeeze(p.read("events")) == squeeze(events) &&
			squeeze(seen.Box.Text) == squeeze(box)
	})
	return seen
}

func (p *pane) discover() sdk.Discovery {
	return must(adapter.Discover(p.t.Context(), p.home, []sdk.Pane{p.Pane}))[0]
}
