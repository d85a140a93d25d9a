package scenario

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

const (
	victim = "0a1b2c3d-1111-4111-8111-abcdefabcdef"
	// neighbour shares the eight digits that name a background job's folder.
	neighbour = "0a1b2c3d-2222-4222-8222-abcdefabcdef"
	// deadPID is above any that a kernel hands out.
	deadPID = 1 << 30
	keyHex  = "51e8262d075d98f84b8212b38280a7fb"
)

// claudeHome plants what Claude Code stores. A purge needs its adapter, and not the agent itself.
type claudeHome struct {
	*rig.World
	config string
	temps  []string
}

func newClaudeHome(w *rig.World) claudeHome {
	h := claudeHome{config: w.Home + "/.claude"}
	for _, temp := range []string{w.Dir + "/override", w.Temp, w.Dir + "/system"} {
		h.temps = append(h.temps, fmt.Sprintf("%s/claude-%d", temp, os.Getuid()))
	}
	h.World = w.With("CLAUDE_CODE_TMPDIR="+w.Dir+"/override", "MAM_SYSTEM_TEMP="+w.Dir+"/system")
	return h
}

// plant writes a conversation with every kind of artifact, and returns the paths that a purge should name.
func (h claudeHome) plant(id string, pid int) []string {
	own := []string{
		h.Write(h.config+"/projects/-key/"+id+".jsonl",
			fmt.Sprintf(`{"type":"user","cwd":%q,"message":{"content":"hello"}}`+"\n", h.Folder)),
		h.record(pid, id, "1700000000000"),
		h.Write(fmt.Sprintf("%s/sessions/%d.%s.key", h.config, pid, keyHex), "key"),
	}
	folders := []string{
		h.config + "/projects/-key/" + id, h.config + "/file-history/" + id, h.config + "/session-env/" + id,
	}
	for _, temp := range h.temps {
		folders = append(folders, temp+"/-key/"+id)
	}
	for _, folder := range folders {
		h.Write(folder+"/subagents/agent-a1.jsonl", "{}")
	}
	return append(own, folders...)
}

func (h claudeHome) record(pid int, id, startedAt string) string {
	return h.Write(fmt.Sprintf("%s/sessions/%d.json", h.config, pid),
		fmt.Sprintf(`{"pid":%d,"sessionId":%q,"startedAt":%s}`, pid, id, startedAt))
}

func (h claudeHome) plantJob(id string) []string {
	short := strings.ToLower(id[:8])
	h.Write(h.config+"/jobs/"+short+"/state.json", fmt.Sprintf(`{"sessionId":%q}`, id))
	return []string{h.config + "/jobs/" + short, h.Write(h.config+"/daemon/gateway-routed/"+short, "")}
}

func (h claudeHome) purge(code int, flags ...string) view.Purge {
	h.T.Helper()
	return rig.Decode[view.Purge](h.Run(append([]string{"conversation", "purge", victim, "--yes"}, flags...)...).
		Exits(code))
}

// snapshot describes every file, folder and link of the world but mam's own.
func (h claudeHome) snapshot() map[string]string {
	all := map[string]string{}
	h.Must(filepath.WalkDir(h.Dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == h.Home+"/.local" || strings.HasPrefix(entry.Name(), "mam-"):
			return filepath.SkipDir
		case entry.Type().IsRegular():
			all[path] = "file " + h.Read(path)
		default:
			target, _ := os.Readlink(path)
			all[path] = entry.Type().String() + target
		}
		return nil
	}))
	return all
}

// without returns a snapshot less some paths and all below them.
func without(snapshot map[string]string, gone []string) map[string]string {
	left := map[string]string{}
	for path, content := range snapshot {
		left[path] = content
		for _, top := range gone {
			if strings.HasPrefix(path+"/", top+"/") {
				delete(left, path)
			}
		}
	}
	return left
}

// differences lists how one snapshot differs from another.
func differences(want, got map[string]string) (lines []string) {
	for path, content := range want {
		if got[path] != content {
			lines = append(lines, "lost or changed: "+path)
		}
	}
	for path := range got {
		if _, ok := want[path]; !ok {
			lines = append(lines, "left: "+path)
		}
	}
	return lines
}

func (h claudeHome) expect(want map[string]string) {
	h.T.Helper()
	if lines := differences(want, h.snapshot()); len(lines) > 0 {
		h.T.Error(strings.Join(lines, "\n"))
	}
}

func millis(t time.Time) string { return fmt.Sprint(t.UnixMilli()) }
