package rig

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing/fstest"
)

// descriptions is the cache that mam leaves once it has asked every plugin in Bin to describe itself.
var descriptions = sync.OnceValues(func() (fs.FS, error) {
	home, err := os.MkdirTemp("", "mam")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	list := exec.Command(filepath.Join(Bin, "mam"), "plugin", "list")
	list.Dir, list.Env = home, []string{"HOME=" + home, "TMPDIR=" + home}
	if output, err := list.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("mam plugin list: %w\n%s", err, output)
	}
	paths, _ := filepath.Glob(filepath.Join(home, stateFolder, "cache/*.json"))
	cache := fstest.MapFS{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		cache[filepath.Base(path)] = &fstest.MapFile{Data: data}
	}
	return cache, nil
})

// rememberPlugins spares a world's first launch the start of every plugin, which is a large part of a short test.
// Other commands, and all those of a script, still meet a home that mam has never seen.
func (w *World) rememberPlugins(args []string) {
	w.T.Helper()
	if !slices.ContainsFunc(args, func(arg string) bool { return arg == "create" || arg == "run" || arg == "up" }) {
		return
	}
	w.remembered.Do(func() {
		cache, err := descriptions()
		w.Must(err)
		_ = os.CopyFS(w.Mkdir(w.State, "cache"), cache) // mam asks for whatever is missing
	})
}
