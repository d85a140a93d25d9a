// Package claudehome plants what Claude Code stores, and tells what a purge has done to it.
// A purge needs the adapter, and not the agent itself.
package claudehome

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	// DeadPID is above any that a kernel hands out.
	DeadPID = 1 << 30
	// Key is a secret in the name of a file.
	Key = "51e8262d075d98f84b8212b38280a7fb"
)

// Home is one installation's files.
type Home struct {
	// Dir holds all the rest. Root is the agent's own folder, and Folder is where its conversations begin.
	Dir, Root, Folder string
	// Temps are the agent's three temporary folders.
	Temps []string
	// Environ makes mam look in them.
	Environ []string

	t testing.TB
}

// New lays out a home for a user whose HOME is dir/home. It writes nothing.
func New(t testing.TB, dir, folder string) Home {
	h := Home{t: t, Dir: dir, Root: dir + "/home/.claude", Folder: folder}
	h.Environ = []string{"HOME=" + dir + "/home"}
	for i, variable := range []string{"CLAUDE_CODE_TMPDIR", "TMPDIR", "MAM_SYSTEM_TEMP"} {
		temp := filepath.Join(dir, []string{"override", "tmp", "system"}[i])
		h.Environ = append(h.Environ, variable+"="+temp)
		h.Temps = append(h.Temps, fmt.Sprintf("%s/claude-%d", temp, os.Getuid()))
	}
	return h
}

func (h Home) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// Put writes a file, with the folders above it, and returns its path.
func (h Home) Put(path, content string) string {
	h.t.Helper()
	h.must(os.MkdirAll(filepath.Dir(path), 0o700))
	h.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Link makes a link, with the folders above it, and returns its path.
func (h Home) Link(target, path string) string {
	h.t.Helper()
	h.must(os.MkdirAll(filepath.Dir(path), 0o700))
	h.must(os.Symlink(target, path))
	return path
}

// Plant writes a conversation with every kind of artifact, and returns the paths that a purge should name.
// The first is its transcript, and the last a temporary folder.
func (h Home) Plant(id string, pid int) []string {
	line := fmt.Sprintf(`{"type":"user","cwd":%q,"message":{"content":"hello"}}`+"\n", h.Folder)
	own := []string{
		h.Put(h.Root+"/projects/-key/"+id+".jsonl", line),
		h.PlantProcess(pid, id, "1700000000000"),
		h.Put(fmt.Sprintf("%s/sessions/%d.%s.key", h.Root, pid, Key), "key"),
	}
	folders := []string{
		h.Root + "/projects/-key/" + id, h.Root + "/file-history/" + id, h.Root + "/session-env/" + id,
	}
	for _, temp := range h.Temps {
		folders = append(folders, temp+"/-key/"+id)
	}
	for _, folder := range folders {
		h.Put(folder+"/subagents/agent-a1.jsonl", "{}")
	}
	return append(own, folders...)
}

// PlantProcess writes the record of a process that holds a conversation. startedAt is JSON.
func (h Home) PlantProcess(pid int, id, startedAt string) string {
	record := fmt.Sprintf(`{"pid":%d,"sessionId":%q,"startedAt":%s}`, pid, id, startedAt)
	return h.Put(fmt.Sprintf("%s/sessions/%d.json", h.Root, pid), record)
}

// PlantJob writes a conversation's background job, which only the id's first eight digits name.
func (h Home) PlantJob(id string) []string {
	short := strings.ToLower(id[:8])
	h.Put(h.Root+"/jobs/"+short+"/state.json", fmt.Sprintf(`{"sessionId":%q}`, id))
	return []string{h.Root + "/jobs/" + short, h.Put(h.Root+"/daemon/gateway-routed/"+short, "")}
}
