package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

func conversationOf(w *rig.World, name string) sdk.ConversationID {
	w.T.Helper()
	return onRecord(w, name).Conversation().ID
}

// usedSession creates a session and gives it a stored conversation.
func usedSession(w *rig.World, agentArgs ...string) (string, sdk.ConversationID) {
	w.T.Helper()
	name := w.Create(agentArgs...)
	w.Do(name, "hello").Exits(0)
	return name, conversationOf(w, name)
}

// leaveUnwatched ends the supervisor, whose last look at a job's pane may come after the wait for the job is over.
func leaveUnwatched(w *rig.World) {
	w.T.Helper()
	w.Await("the supervisor to end", func() bool {
		w.EndForGood(w.Supervisor())
		return w.Supervisor().PID == 0
	})
}

// beginAnother has a person clear the conversation of a session in tmux, and say something in the next.
func beginAnother(w *rig.World, name, words string) {
	w.T.Helper()
	w.Mux.Tmux("send-keys", "-t", onRecord(w, name).Run.Pane.ID, "-l", "/clear\r"+words+"\r")
	w.Await("a reply to "+words, func() bool { return strings.Contains(w.Read(storedWith(w, words)), `"reply"`) })
}

func storedAt(w *rig.World, id sdk.ConversationID) string {
	return fmt.Sprintf("%s/.mam-example/conversations/%s.jsonl", w.Home, id)
}

// storedWith returns the file of the conversation in which a person has said some words, or nothing.
func storedWith(w *rig.World, words string) string {
	files, _ := filepath.Glob(storedAt(w, "*"))
	for _, file := range files {
		if strings.Contains(w.Read(file), fmt.Sprintf(`"text":%q`, words)) {
			return file
		}
	}
	return ""
}

func isStored(w *rig.World, id sdk.ConversationID) bool { return w.Read(storedAt(w, id)) != "" }

// hideBehindALink moves all conversations to where the agent still finds them, and a purge will not go.
func hideBehindALink(w *rig.World) {
	stored := filepath.Dir(storedAt(w, ""))
	w.Must(os.Rename(stored, stored+"-moved"))
	w.Must(os.Symlink("conversations-moved", stored))
}

// holdElsewhere opens a conversation in an agent that is no session's.
func holdElsewhere(w *rig.World, id sdk.ConversationID) mux.Pane {
	w.T.Helper()
	agent := rig.Bin + "/mam-example-agent"
	holder := w.Mux.Open(w.Mux.Start(), "/usr/bin/env", "HOME="+w.Home, agent, "--resume", string(id))
	w.Mux.AwaitScreen(holder, "idle")
	return holder
}

// withAgentWrapper returns a caller whose example agent first runs a line of shell.
func withAgentWrapper(w *rig.World, line string) *rig.World {
	bin := w.Mkdir(w.Dir, "wrapper")
	script := fmt.Sprintf("#!/bin/sh\n%s\nexec %s \"$@\"\n", line, text.Quote(rig.Bin+"/mam-example-agent"))
	// The last one may still be running.
	draft := w.Write(bin+"/draft", script)
	w.Must(os.Chmod(draft, 0o700))
	w.Must(os.Rename(draft, bin+"/mam-example-agent"))
	return w.With("PATH=" + bin + ":" + w.Mux.BinDir + ":/usr/bin:/bin")
}
