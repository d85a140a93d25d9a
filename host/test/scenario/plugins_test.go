package scenario

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/action/install"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/doctor"
	"mam.local/mam/host/test/rig"
)

// examplePackage packs the example plugin and its agent as a release does. The edition changes the checksum.
func examplePackage(w *rig.World, edition string) string {
	w.T.Helper()
	file, err := os.Create(filepath.Join(w.Dir, "mam-plugin-example_"+edition+"_os_arch.tar.gz"))
	w.Must(err)
	// Squeezing and unsqueezing the programs would cost more than all the rest of a test.
	stored, err := gzip.NewWriterLevel(file, gzip.NoCompression)
	w.Must(err)
	archive := tar.NewWriter(stored)
	for name, trailer := range map[string]string{"mam-plugin-example": edition, "mam-example-agent": ""} {
		program, err := os.Open(filepath.Join(rig.Bin, name))
		w.Must(err)
		info, err := program.Stat()
		w.Must(err)
		w.Must(archive.WriteHeader(&tar.Header{
			Name: "./" + name, Mode: 0o755, Size: info.Size() + int64(len(trailer)),
		}))
		_, err = io.Copy(archive, io.MultiReader(program, strings.NewReader(trailer)))
		w.Must(errors.Join(err, program.Close()))
	}
	w.Must(errors.Join(archive.Close(), stored.Close(), file.Close()))
	return file.Name()
}

func listedExample(w *rig.World) doctor.Plugin {
	w.T.Helper()
	plugins := rig.JSON[[]doctor.Plugin](w, "plugin", "list")
	return plugins[slices.IndexFunc(plugins, func(p doctor.Plugin) bool { return p.Name == "example" })]
}

func TestAShippedPluginIsUpgradedAndRolledBackInTheMiddleOfAJob(t *testing.T) {
	w := rig.OnTmux(t)
	archive := examplePackage(w, "2")
	name := w.Create()
	id := w.Submit(name, "@sleep 1h")
	w.AwaitEvent(id, "started")
	before := w.Supervisor()
	runs := func(path string) func() bool {
		return func() bool {
			return slices.ContainsFunc(w.Processes(), func(id proc.ID) bool { return slices.Contains(id.Argv(), path) })
		}
	}

	sum, err := adapter.Sum(archive)
	w.Must(err)
	w.Run("plugin", "upgrade", "example").Exits(1, "no recorded source")
	w.Run("plugin", "upgrade", archive, "--sha256", "").Exits(1, "--sha256 is empty")
	change := rig.JSON[install.Change](w, "plugin", "upgrade", archive, "--sha256", sum)
	installed := listedExample(w)
	bringsItsAgent := filepath.Dir(installed.ExecutablePath) == filepath.Dir(installed.Path)
	if !change.Changed || !installed.Installed || installed.SHA256 != change.SHA256 || !bringsItsAgent {
		t.Fatalf("%+v, %+v", change, installed)
	}
	w.Await("the supervisor to use the new version", runs(installed.Path))
	w.Await("the old version to end", func() bool { return !runs(filepath.Join(rig.Bin, "mam-plugin-example"))() })
	w.OK("plugin", "upgrade", "example").Exits(0, "already installed")
	w.OK("plugin", "rollback", "example").Exits(0, "now the shipped")
	w.Await("the supervisor to drop the new version", func() bool { return !runs(installed.Path)() })
	w.Run("plugin", "remove", "example").Exits(1, "--yes")
	w.OK("plugin", "remove", "example", "--yes")

	log := w.Read(filepath.Join(w.State, supervisor.LogFile))
	if w.Supervisor() != before || strings.Contains(log, "plugin example") {
		t.Errorf("the supervisor was disturbed: %s", log)
	}
	w.Run("job", "wait", id, "--for", "1ms").Exits(7)
	w.OK("job", "cancel", id)
	w.Do(name, "hello").Exits(0)
}

func TestAPluginThatIsNotShippedIsInstalledPinnedAndRemoved(t *testing.T) {
	w := rig.OnTmux(t)
	alone := filepath.Join(w.Mkdir(w.Dir, "alone"), "mam")
	w.Must(os.Link(w.Mam, alone))
	w.Mam = alone
	archive := examplePackage(w, "1")

	unconfirmed := w.Run("plugin", "install", archive)
	unconfirmed.Exits(1, "launches  mam-example-agent", "reads     ${HOME}/.mam-example", "--yes")
	w.Run("plugin", "verify", "example").Exits(1, "no plugin named")
	w.OK("plugin", "install", archive, "--yes")
	name := w.Create()
	w.Do(name, "hello").Exits(0)
	w.In(w.Mkdir(w.Dir, "elsewhere")).Run("plugin", "remove", "example", "--yes").Exits(1, name, "mam stop")
	w.OK("stop", name)

	w.OK("plugin", "verify")
	path := listedExample(w).Path
	const tamper = `cp "$0" changed; chmod 700 changed; printf x >>changed; mv -f changed "$0"`
	w.Spawn("sh", "-ec", tamper, path).Result().Exits(0)
	w.Run("plugin", "verify").Exits(1, "has changed since it was installed")
	w.Run("resume", name).Exits(1, "has changed since it was installed")
	w.OK("plugin", "upgrade", "example")
	w.OK("plugin", "verify")
	w.OK("plugin", "remove", "example", "--yes").Exits(0, "example is removed")
	w.Run("plugin", "verify", "example").Exits(1, "no plugin named")
}
