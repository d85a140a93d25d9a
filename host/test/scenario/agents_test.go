package scenario

import (
	"os"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

// described is the example agent as a user would describe it, had it no adapter.
func described() string {
	return `agents:
  Plain:
    command: '"` + rig.Bin + `/mam-example-agent" --model plain'
    idle: '^> (?:Type a message|(.*))$'
    working: '^working'
    blocked: '\?$'
    new_args: --session-id {id}
    resume_args: [--resume, "{id}"]
    interrupt: Esc
    exit: /exit
`
}

func TestAnAgentFromConfigAloneIsCorrectedTakesJobsResumesAndIsForgotten(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		w.Configure(strings.Replace(described(), "idle: '^> ", "idle: '^>>> ", 1))
		w.With("MAM_START_TIMEOUT_S=1").Run("create", "one", "--agent", "plain").Exits(1, "not ready", "idle pattern")
		w.OK("stop", "one")
		w.Configure(described())
		w.Run("resume", "one").Exits(0, "starts empty")
		slow := w.Submit("one", "@sleep 1h")
		w.AwaitEvent(slow, "started")
		w.AwaitState("one", sdk.StateWorking)
		w.OK("job", "cancel", slow)
		w.Do("one", "@say first").Exits(0, "first")

		w.Run("stop", "one", "--purge-conversation", "--yes").Exits(1, "cannot purge", "--forget")
		w.Run("resume", "one").Exits(0, "on conversation")
		w.Do("one", "@say second").Exits(0, "second")
		conversation := string(w.Session("one").ConversationID)
		w.Run("conversation", "verify", conversation, "--agent", "plain").Exits(1, "cannot check")

		w.OK("stop", "one", "--forget")
		stored, _ := os.ReadDir(w.Home + "/.mam-example/conversations")
		if len(stored) != 1 || !strings.Contains(transcript(w), "/exit") {
			t.Errorf("stored %v: %s", stored, transcript(w))
		}
		w.OK("create", "one", "--agent", "plain")
	})
}

func TestAShippedAdapterTakesAWrapperAndASecondHomeAndCountsEachJobsTokens(t *testing.T) {
	w := rig.OnTmux(t)
	w.Must(os.Chmod(w.Write(w.Home+"/bin/wrap",
		"#!/bin/sh\necho \"$1\" >> ~/wrapped; shift\n"+rig.Bin+"/mam-example-agent \"$@\"\n"), 0o700))
	w.Configure("agents:\n  work:\n    plugin: example\n    command: ~/bin/wrap first\n    env:\n" +
		"      MAM_EXAMPLE_HOME: ~/work\n      secret_Key: hunter2\n")
	w.With("MAM_EXAMPLE_HOME=/nowhere").OK("create", "one", "--agent", "work")
	var sum int64
	for range 2 {
		id := w.Submit("one", "hello")
		w.Run("job", "wait", id).Exits(0)
		w.Await("the count", func() bool { return w.Job(id).Tokens.Input > 0 })
		w.Run("job", "show", id).Exits(0, "Tokens ")
		sum += w.Job(id).Tokens.Input
	}
	if total := w.Session("one").Tokens; total.Input != sum {
		t.Errorf("the session has %+v, and its jobs %d", total, sum)
	}
	w.OK("stop", "one")
	w.OK("resume", "one")
	if !slices.Contains(w.Agent("one").Environ(), "secret_Key=hunter2") ||
		w.Read(w.Home+"/wrapped") != "first\nfirst\n" {
		t.Errorf("wrapped %q with %q", w.Read(w.Home+"/wrapped"), w.Agent("one").Environ())
	}
	w.Spawn("grep", "-rl", "--devices=skip", "hunter2", w.State).Result().Exits(1)
	w.Run("conversation", "list", "--agent", "work").Exits(0, string(w.Session("one").ConversationID))
	w.Run("stop", "one", "--purge-conversation", "--yes").Exits(0, w.Home+"/work/conversations/")
}

func TestABadEntryForAnAgentIsNamed(t *testing.T) {
	w := rig.OnTmux(t)
	for entry, complaint := range map[string]string{
		"{command: sh, idle: '('}":      "idle pattern",
		"{command: ./tool, idle: '>'}":  "absolute path",
		"{command: nosuch, idle: '>'}":  "nosuch",
		"{idle: '>'}":                   "needs a command",
		"{command: sh, idel: '>'}":      "idel",
		"{plugin: example, idle: '>'}":  "has the plugin example",
		"{plugin: generic}":             "no agent of its own",
		"{command: 'sh \"', idle: '>'}": "command",
	} {
		w.Configure("agents: {mine: " + entry + "}")
		w.Run("create", "--agent", "mine").Exits(1, complaint)
	}
}
