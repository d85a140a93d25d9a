package purge_test

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/test/rig/claudehome"
	"mam.local/mam/sdk"
)

func TestAnIDMustBeWholeAndLeadToOneHome(t *testing.T) {
	b := newBench(t)
	b.Put(b.Config.Paths.ConfigFile, "agents: {work: {plugin: claude, env: {CLAUDE_CONFIG_DIR: ~/work}}}")
	var err error
	b.Config, err = config.Load(b.Home.Environ, "")
	b.must(err)
	work := b.Home
	work.Root = b.Dir + "/home/work"
	work.Plant(victim, claudehome.DeadPID)
	b.Put(b.Root+"/projects/-key/memory/MEMORY.md", "remember")
	refuses := func(id sdk.ConversationID, agent, words string) {
		t.Helper()
		_, err := b.Find(t.Context(), id, purge.Query{Agent: agent, Folder: b.Folder})
		b.wantError(err, words)
	}

	refuses(victim, "claude", "use --agent work")
	if found := b.find(""); found.Agent != "work" {
		t.Errorf("the temporary folders that the homes share chose %s", found.Agent)
	}
	b.Plant(victim, claudehome.DeadPID)
	refuses(victim, "", "both claude and work")
	for _, id := range []string{"memory", "..", "", "*", victim[:8], victim + "/", "../-key/" + victim, victim + "\n"} {
		refuses(sdk.ConversationID(id), "claude", "not a whole conversation id")
	}
}

func TestALivePidHoldsUnlessItIsProvablyReused(t *testing.T) {
	b := newBench(t)
	b.Plant(victim, claudehome.DeadPID)
	process := exec.Command("cat")
	input, err := process.StdinPipe()
	b.must(err)
	b.must(process.Start())
	defer func() { b.must(errors.Join(input.Close(), process.Wait())) }()
	live, err := proc.Find(process.Process.Pid)
	b.must(err)
	earlier := func(d time.Duration) string { return fmt.Sprint(live.Started.Add(-d).UnixMilli()) }

	found := b.find("claude")
	census, err := b.Console.Census(t.Context(), found.Adapter, nil)
	b.must(err)
	for _, startedAt := range []string{
		earlier(0), earlier(1500 * time.Millisecond), "NaN", "Infinity", "true", "-1", "1e400",
	} {
		b.PlantProcess(live.PID, strings.ToUpper(victim), startedAt)
		b.wantError(census.Free(t.Context(), victim), fmt.Sprint("pid ", live.PID))
	}
	before := b.Snapshot()
	_, err = b.Erase(t.Context(), found, nil)
	b.wantError(err, fmt.Sprint("pid ", live.PID))
	if _, held := errors.AsType[*pane.HeldError](err); !held {
		t.Errorf("the refusal is not that of a conversation in use: %v", err)
	}
	b.Expect(before)

	b.PlantProcess(live.PID, victim, earlier(2500*time.Millisecond))
	if done := b.erase(); len(done.Removed) == 0 || len(done.Residue) > 0 {
		t.Errorf("got %+v", done)
	}
}
