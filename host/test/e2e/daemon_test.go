//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
)

// backgroundSession waits for a process of Claude Code's daemon that has taken a prompt or a conversation in a folder.
func (w *world) backgroundSession(folder string) proc.ID {
	w.T.Helper()
	var found proc.Info
	w.Await("a background session in "+folder, func() bool {
		records, _ := filepath.Glob(filepath.Join(w.Home, ".claude/sessions/*.json"))
		for _, path := range records {
			var record struct {
				PID       int
				Cwd, Kind string
				Spare     bool
			}
			err := json.Unmarshal([]byte(w.Read(path)), &record)
			if err == nil && record.Kind == "bg" && record.Cwd == folder && !record.Spare {
				found, _ = proc.Find(record.PID)
			}
		}
		return found.PID != 0
	})
	return found.ID
}

func TestStopEndsItsOwnConversationInClaudesDaemonAndLeavesThePersons(t *testing.T) {
	w := onTmux(t)
	mine := w.Mkdir(w.Dir, "mine")
	w.useClaude(w.Folder, mine)
	// The person's own wrapper turns the agent view back on.
	w.Configure("agents:\n  claude:\n    command: [env, -u, CLAUDE_CODE_DISABLE_AGENT_VIEW, claude]\n")
	w.OK("create", "one", "--agent", "claude", "--permissions", "auto")
	w.Do("one", "@say hello").Exits(0)
	w.Await("Left to move the conversation", func() bool {
		w.Mux.Tmux("send-keys", "-t", w.Session("one").Pane, "Left")
		return w.Read(filepath.Join(w.Home, ".claude/daemon.lock")) != ""
	})
	own := w.backgroundSession(w.Folder)
	// No setting moves the daemon's sockets out of /tmp.
	log := w.Read(filepath.Join(w.Home, ".claude/daemon.log"))
	sockets := regexp.MustCompile(`/tmp/cc-daemon-\d+/[0-9a-f]+`).FindString(log)
	t.Cleanup(func() { os.RemoveAll(sockets) })
	w.In(mine).Spawn("/usr/bin/env", "claude", "--bg", "my own work").Result().Exits(0)
	persons := w.backgroundSession(mine)

	stop := w.OK("stop", "one")
	if persons.Life() != proc.Alive || own.Life() != proc.Gone {
		t.Errorf("the person's session is %s, and mam's own is %s", persons.Life(), own.Life())
	}
	stop.Exits(0, "left running")
}
