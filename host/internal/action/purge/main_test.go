package purge_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/test/rig/claudehome"
	"mam.local/mam/host/test/rig/programs"
	"mam.local/mam/sdk/sandbox"
)

// An id on any command line of the machine holds its conversation, so these are not the scenarios'.
const (
	victim = "7e57ab1e-1111-4111-8111-abcdefabcdef"
	// neighbour shares the eight digits that name a background job's folder.
	neighbour = "7e57ab1e-2222-4222-8222-abcdefabcdef"
)

// plugins is the folder that holds the real adapter of Claude Code, and its description.
var plugins string

func TestMain(m *testing.M) {
	sandbox.Main()
	var err error
	plugins, err = os.MkdirTemp("", "mam-bin")
	if err == nil {
		err = programs.Plain.Install(plugins, "./plugins/claude/mam-plugin-claude")
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	os.RemoveAll(plugins)
	os.Exit(code)
}

// bench is a purger, and the home that it works on.
type bench struct {
	claudehome.Home
	*purge.Purger
	t *testing.T
}

func newBench(t *testing.T) bench {
	t.Parallel()
	b := bench{t: t}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	b.must(err)
	b.Home = claudehome.New(t, dir, dir)
	cfg, err := config.Load(b.Home.Environ, "")
	b.must(err)
	records, err := registry.Open(t.Context(), t.TempDir())
	b.must(err)
	t.Cleanup(func() { b.must(records.Close()) })
	pool := adapter.NewPool(adapter.Options{
		Dirs: []string{plugins}, CacheDir: filepath.Join(plugins, "cache"), SystemTemp: cfg.SystemTemp,
	})
	t.Cleanup(pool.Close)
	b.Purger = &purge.Purger{
		Registry: records, Console: pane.NewConsole(records, pool), Plugins: pool,
		Config: cfg, Environ: b.Home.Environ, Log: hclog.NewNullLogger(),
	}
	return b
}

func (b bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// find returns the victim. An empty agent is whichever has a trace of it.
func (b bench) find(agent string) purge.Conversation {
	b.t.Helper()
	c, err := b.Find(b.t.Context(), victim, purge.Query{Agent: agent, Folder: b.Folder})
	b.must(err)
	return c
}

func (b bench) erase() purge.Report {
	b.t.Helper()
	report, err := b.Erase(b.t.Context(), b.find(""), nil)
	b.must(err)
	return report
}

func (b bench) wantError(err error, words string) {
	b.t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		b.t.Errorf("want %q, got: %v", words, err)
	}
}
