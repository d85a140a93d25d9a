package nofollow_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/ground/nofollow"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *nofollow.Dir {
	t.Helper()
	d, err := nofollow.Open(path)
	must(t, err)
	t.Cleanup(func() { d.Close() })
	return d
}

func TestReadsOnlyRegularFilesWithinTheLimit(t *testing.T) {
	dir := t.TempDir()
	must(t, errors.Join(os.WriteFile(dir+"/fits", []byte("1234"), 0o600),
		os.WriteFile(dir+"/big", []byte("12345"), 0o600),
		os.Symlink("fits", dir+"/link"), syscall.Mkfifo(dir+"/fifo", 0o600), os.Mkdir(dir+"/sub", 0o700)))
	d := open(t, dir)
	for name, want := range map[string]error{
		"fits": nil, "big": nofollow.ErrTooLarge, "link": nofollow.ErrNotFile, "fifo": nofollow.ErrNotFile,
		"sub":  nofollow.ErrNotFile,
		"none": fs.ErrNotExist, "..": nofollow.ErrBadName, "sub/../fits": nofollow.ErrBadName, "": nofollow.ErrBadName,
	} {
		if data, err := d.ReadFile(name, 4); !errors.Is(err, want) || err == nil && string(data) != "1234" {
			t.Errorf("%q: %q, %v", name, data, err)
		}
	}
}

func TestFileThatOutgrowsItsSizeIsNotCutShort(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a file that is longer than it says")
	}
	if data, err := open(t, "/proc/self").ReadFile("status", 4); !errors.Is(err, nofollow.ErrTooLarge) {
		t.Errorf("%q, %v", data, err)
	}
}

func TestNothingPassesThroughALink(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	must(t, errors.Join(os.WriteFile(outside+"/kept", []byte("mine"), 0o600), os.Mkdir(dir+"/a", 0o700),
		os.Symlink(outside, dir+"/a/out"),
		os.Symlink(outside+"/new", dir+"/dangling"), os.Symlink(outside+"/kept", dir+"/replaced"),
		os.Symlink(outside, dir+"/removed"),
		syscall.Mkfifo(dir+"/fifo", 0o600)))
	d := open(t, dir)
	for rel, want := range map[string]error{
		"a/out/x": nofollow.ErrNotFolder, "dangling": nofollow.ErrNotFolder, "fifo": nofollow.ErrNotFolder,
		"a/../x": nofollow.ErrBadName, "/x": nofollow.ErrBadName,
	} {
		if _, err := d.Make(rel); !errors.Is(err, want) {
			t.Errorf("make %s: %v", rel, err)
		}
	}
	if err := d.Create("dangling", nil); !errors.Is(err, fs.ErrExist) {
		t.Errorf("create over a link: %v", err)
	}
	must(t, errors.Join(d.Replace("replaced", []byte("new")), d.Remove("removed"), d.Remove("removed")))
	if entry, err := d.Stat("replaced"); err != nil || entry.Link || entry.Size != 3 {
		t.Errorf("replaced: %+v, %v", entry, err)
	}
	if _, err := d.Stat("removed"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("removed: %v", err)
	}
	names, _ := open(t, outside).Names()
	if kept, _ := os.ReadFile(outside + "/kept"); string(kept) != "mine" || len(names) != 1 {
		t.Errorf("outside holds %q, with %q", names, kept)
	}
}

func TestExactlyOneCreateWins(t *testing.T) {
	d := open(t, t.TempDir())
	errs := make([]error, 16)
	content := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, 64<<10) }
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { errs[i] = d.Create("f", content(i)) })
	}
	wg.Wait()
	winner := slices.Index(errs, nil)
	for i, err := range errs {
		if i != winner && !errors.Is(err, fs.ErrExist) {
			t.Errorf("loser %d: %v", i, err)
		}
	}
	data, _ := d.ReadFile("f", 1<<20)
	if names, _ := d.Names(); !bytes.Equal(data, content(winner)) || len(names) != 1 {
		t.Errorf("winner %d left %d bytes and %q", winner, len(data), names)
	}
}
