package web

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
)

// patchOf reads the diff between what two scripts leave, for a user whose settings would change git's.
func patchOf(t *testing.T, before, after string) patch {
	t.Parallel()
	home := t.TempDir()
	s := &Server{Workspace: home + "/repo", Backlog: backlog.Backlog{
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"},
	}}
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `
		printf '[user]\nname=a\nemail=a@example.invalid\n[color]\nui=always\n[core]\nabbrev=4\n' > .gitconfig
		printf '[diff]\nnoprefix=true\nexternal=false\nsubmodule=log\nsuppressBlankEmpty=true\n' >> .gitconfig
		git init -q repo; cd repo; `+before+`
		git add .; git commit -qm before --allow-empty; `+after+`
		git add .; git commit -qm after`)
	cmd.Dir, cmd.Env = home, s.Backlog.Environ
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	d := diffOf(task.Task{Status: task.Merged, Commits: []task.Commit{{Hash: "HEAD"}}})
	s.readDiff(t.Context(), &d)
	if err := d.Patches[0].Trouble; err != nil {
		t.Fatal(err)
	}
	return d.Patches[0]
}

func expectFiles(t *testing.T, files []file, want string) {
	t.Helper()
	var got strings.Builder
	for _, f := range files {
		fmt.Fprintf(&got, "\n%s %v: %d rows", f.Name(), f.Tags(), len(f.Rows))
		if len(f.Rows) == 0 {
			fmt.Fprintf(&got, ", on request %t", f.Foldable)
		}
		if f.Why != "" {
			fmt.Fprint(&got, ". ", f.Why)
		}
	}
	if got.String() != want {
		t.Errorf("got%s\nwant%s", &got, want)
	}
}

func TestEveryKindOfFileIsShownForWhatItIs(t *testing.T) {
	p := patchOf(t, `seq 20 > 'a b'; echo gone > gone; echo run > run; echo file > link; printf 'a\0' > data`, `
		mv 'a b' 'c b'; echo 21 >> 'c b'; rm gone link; chmod +x run; ln -s run link; printf 'a\0b' > data; : > empty
		echo 1 > "$(printf 'new\nline\t"q\\')"; echo 2 > ' spaced '; echo 3 > '*'
		echo 4 > "$(printf 'x\342\200\256gpj.exe')"; mkdir 'a b'; echo 5 > 'a b/b'
		git init -q sub; git -C sub commit -qm sub --allow-empty`)
	expectFiles(t, p.Files, `
 spaced  [new]: 2 rows
* [new]: 2 rows
a b/b [new]: 2 rows
c b [renamed]: 5 rows
data []: 0 rows, on request false. A binary file of 3 B (it was 2 B).
empty [new]: 0 rows, on request false. An empty file.
gone [deleted]: 2 rows
link [plain file → link]: 4 rows
new‹U+000A›line‹U+0009›"q\ [new]: 2 rows
run [plain file → executable]: 0 rows, on request false. Its content is the same.
sub [new submodule]: 2 rows
x‹U+202E›gpj.exe [new]: 2 rows`)
}

func TestAHugeDiffIsFoldedAndLeavesRoomForItsSmallFiles(t *testing.T) {
	p := patchOf(t, ":", `
		head -c 5000000 /dev/zero | tr '\0' x > a-line; head -c 500000 /dev/zero | tr '\0' x > b-line
		seq 20000 > c-endless; seq 700 > d-long; seq 5 > e.lock; seq 5 > f-small
		mkdir many; cd many; seq 600 | split -l1 -a3; cd ..`)
	expectFiles(t, p.Files[:6], `
a-line [new]: 0 rows, on request false. A file of 4.8 MiB is too large to show here.
b-line [new]: 0 rows, on request true
c-endless [new]: 0 rows, on request false. This is too large to show here.
d-long [new]: 0 rows, on request true. This change is large, so it is folded.
e.lock [new]: 0 rows, on request true. A tool writes files of this name, so it is folded.
f-small [new]: 6 rows`)
	var shown int
	for _, f := range p.Files {
		shown += min(len(f.Rows), 1)
	}
	if shown != firstFiles || len(p.Files) != mostListed || p.Unlisted != 606-mostListed || p.Added != 21311 {
		t.Errorf("%d files are shown, %d listed and %d not, with %d lines", shown, len(p.Files), p.Unlisted, p.Added)
	}
}
