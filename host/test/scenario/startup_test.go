package scenario

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/test/rig"
)

// initialiser is what GODEBUG=inittrace=1 says of a package. Unlike its time, its memory is the same in every run.
type initialiser struct {
	pkg   string
	bytes int
}

// initialisers runs mam, and returns the packages that ran code before main, the dearest first, and their memory.
func initialisers(w *rig.World, args ...string) (all []initialiser, bytes int) {
	for line := range strings.Lines(w.With("GODEBUG=inittrace=1").OK(args...).Stderr) {
		var i initialiser
		var start, took float64
		_, err := fmt.Sscanf(line, "init %s @%f ms, %f ms clock, %d bytes", &i.pkg, &start, &took, &i.bytes)
		w.Must(err)
		all = append(all, i)
		bytes += i.bytes
	}
	if len(all) == 0 {
		w.T.Fatal("the runtime traced no initialiser")
	}
	slices.SortFunc(all, func(a, b initialiser) int { return cmp.Compare(b.bytes, a.bytes) })
	return all, bytes
}

func TestStartUpStaysWithinItsBudget(t *testing.T) {
	w := rig.OnTmux(t)
	within := func(packages, bytes int, args ...string) {
		all, spent := initialisers(w, args...)
		if len(all) > packages || spent > bytes {
			t.Errorf("mam %s initialises %d packages with %d bytes, and may have %d with %d. "+
				"Do the new work on first use, or import less. The dearest are %v",
				args[0], len(all), spent, packages, bytes, all[:5])
		}
	}
	within(300, 2000<<10, "version")
	if runtime.GOOS == "linux" {
		within(40, 32<<10, "report", ".mam/jobs/"+w.Submit("human", "x"), "completed", "--detail", "done")
	}
}

func TestAReportIsAnsweredAlikeByAMamThatWasCopiedAlone(t *testing.T) {
	w := rig.OnTmux(t)
	alone := filepath.Join(w.Mkdir(w.Dir, "alone"), "mam")
	w.Must(os.Link(w.Mam, alone))
	w.Write("answer.md", "the answer")
	answers := func(mam string) string {
		id := w.Submit("human", "x")
		box := ".mam/jobs/" + id
		var said strings.Builder
		for _, args := range [][]string{
			{box, "Started"},
			{box, "progress", "--detail", "--file"},
			{box, "progress", "--detail", "first", "--detail", ""},
			{box, "progress", "--detail=joined"},
			{box, "progress", "--detail"},
			{box, "progress", "--details", "x"},
			{box, "progress", "--file", "answer.md"},
			{box, "--help"},
			{box, "\x1b[2Jfinished"},
			{"nowhere", "started"},
			{box, "completed", "--file", "missing.md"},
			{box, "completed", "--file", "answer.md", "--detail", "done"},
			{box, "error", "--file", "-"},
		} {
			r := w.Spawn(append([]string{mam, "report"}, args...)...).Result()
			fmt.Fprintf(&said, "%q: exit %d, stdout %q, stderr %q\n", args, r.Code, r.Stdout, r.Stderr)
		}
		said.WriteString(w.OK("job", "wait", id).Exits(0, "the answer").Stdout)
		for _, e := range w.Events(id) {
			fmt.Fprintln(&said, e.Kind, e.Detail)
		}
		return strings.ReplaceAll(said.String(), id, "ID")
	}
	if r := w.Run("report", "\x1b]0;title\a", "started").Exits(1, "mailbox"); strings.ContainsAny(r.Stderr, "\x1b\a") {
		t.Errorf("a terminal would obey %q", r.Stderr)
	}
	if installed, copied := answers(w.Mam), answers(alone); installed != copied {
		t.Errorf("with mam-report beside it:\n%s\nalone:\n%s", installed, copied)
	}
}
