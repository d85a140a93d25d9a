package install

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/sdk"
	"mam.local/mam/sdk/client"
	"mam.local/mam/sdk/sandbox"
)

// trailerSize is the room for a description at the end of a copy of the test binary.
const trailerSize = 1024

// Run under a plugin's name, the test binary is the plugin that its trailer describes.
func TestMain(m *testing.M) {
	sandbox.Main()
	if !strings.HasPrefix(filepath.Base(os.Args[0]), client.Prefix) {
		os.Exit(m.Run())
	}
	self, trailer := must(os.Open(os.Args[0])), make([]byte, trailerSize)
	must(self.ReadAt(trailer, must(self.Stat()).Size()-trailerSize))
	var e edition
	check(json.Unmarshal(trailer, &e.description))
	sdk.Serve(e)
}

type edition struct {
	sdk.Adapter
	description sdk.Description
}

func (e edition) Describe(context.Context) (sdk.Description, error) { return e.description, nil }

// Verify shows which version answers. It is slow, so that a switch finds calls in flight.
func (e edition) Verify(context.Context, sdk.Home, sdk.VerifyRequest) (sdk.Verification, error) {
	time.Sleep(20 * time.Millisecond)
	return sdk.Verification{Folder: e.description.Version}, nil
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

// bench is an installer in a scratch home, whose user gives one answer to every question.
type bench struct {
	Installer
	t      *testing.T
	home   string
	asked  []Change
	answer error
}

var errDeclined = errors.New("declined")

func newBench(t *testing.T) *bench {
	t.Parallel()
	b := &bench{t: t, home: must(filepath.EvalSymlinks(t.TempDir()))}
	paths := config.Paths{
		State: b.home + "/state/mam", Plugins: b.home + "/share/mam/plugins",
		ConfigFile: b.home + "/config/mam/config.yaml",
	}
	b.Installer = Installer{
		Plugins: adapter.NewPool(adapter.Options{Dirs: []string{paths.Plugins}, CacheDir: paths.State}),
		Config:  config.Config{Paths: paths}, Environ: []string{"HOME=" + b.home, "ACME_HOME=" + b.home + "/other"},
		Say: t.Logf,
		Consent: func(_ context.Context, c Change) error {
			b.asked = append(b.asked, c)
			return b.answer
		},
	}
	t.Cleanup(b.Plugins.Close)
	return b
}

// binary returns the request for a version of the plugin acme, whose one root has these templates.
func (b *bench) binary(version string, templates ...string) Request {
	trailer := must(json.Marshal(sdk.Description{
		Name: "acme", Version: version, Executable: "acme", Roots: []sdk.Root{{Name: "home", Templates: templates}},
	}))
	path := filepath.Join(b.t.TempDir(), "mam-plugin-acme")
	file := must(os.Create(path))
	self := must(os.Open(must(os.Executable())))
	must(file.ReadFrom(self))
	must(file.Write(append(trailer, bytes.Repeat([]byte(" "), trailerSize-len(trailer))...)))
	check(errors.Join(self.Close(), file.Close()))
	return Request{Source: path}
}

func (b *bench) wantRunning(version string) {
	b.t.Helper()
	if d, err := b.Plugins.Describe(b.t.Context(), "acme"); err != nil || d.Version != version {
		b.t.Fatalf("version %q runs, not %q: %v", d.Version, version, err)
	}
}

func (b *bench) wantRefused(req Request, words string) {
	b.t.Helper()
	if _, err := b.Install(b.t.Context(), req); err == nil || !strings.Contains(err.Error(), words) {
		b.t.Errorf("%+v: want %q, got %v", req, words, err)
	}
}
