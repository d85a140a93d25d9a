package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"mam.local/mam/host/internal/edge/git"
)

const layout = `
repo() { git init -q "$1"; git -C "$1" commit -q --allow-empty -m first; }
repo "it's 한글"; ln -s "it's 한글" link; repo lib
mkdir -p plain link/a/b; ln -s link/a/b deep; touch file
git -C link worktree add -q ../tree; mkdir tree/a; cp -R tree copy
git -C link -c protocol.file.allow=always submodule add -q "$PWD/lib" sub
git -C link/sub worktree add -q "$PWD/subtree"
git clone -q --bare lib bare.git; git -C bare.git worktree add -q ../baretree
mkdir -p claim/own; echo 'gitdir: own' > claim/.git
echo ../.git > claim/own/gitdir; echo ../../lib/.git > claim/own/commondir
mkdir piped; mkfifo piped/.git
`

func TestLocateFindsTheMainCheckout(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("/bin/sh", "-ec", layout)
	cmd.Dir, cmd.Env = root, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + root, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=mam", "GIT_COMMITTER_NAME=mam", "EMAIL=mam@example.invalid",
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	const main = "it's 한글"
	t.Chdir(root)
	for _, c := range []struct{ dir, folder, workspace string }{
		{"plain", "plain", "plain"},
		{"link", main, main},
		{"deep", main + "/a/b", main},
		{"tree/a", "tree/a", main},
		{"link/sub", main + "/sub", main + "/sub"},
		{"subtree", "subtree", main + "/sub"},
		{"baretree", "baretree", "bare.git"},
		{"copy", "copy", "copy"},
		{"claim", "claim", "claim"},
		{"piped", "piped", "piped"},
	} {
		want := git.Place{Folder: filepath.Join(root, c.folder), Workspace: filepath.Join(root, c.workspace)}
		if got, err := git.Locate(c.dir); err != nil || got != want {
			t.Errorf("%s: %+v, %v", c.dir, got, err)
		}
	}
	for _, dir := range []string{"file", "missing"} {
		if got, err := git.Locate(dir); err == nil {
			t.Errorf("%s: %+v", dir, got)
		}
	}
}

// Two mounts of one folder stand in for a disk that ignores letter case and Unicode forms.
func TestEachSpellingOfAFolderIsOneWorkspace(t *testing.T) {
	if !mayMount(t) {
		return
	}
	p := newProject(t)
	const composed, decomposed = "\uD55C", "\u1112\u1161\u11AB"
	p.in(p.root, "mkdir -p Projects/"+composed+" Projects/"+decomposed+
		" projects Apart apart; cd Projects; mount --bind "+composed+" "+decomposed+
		"; cd ..; mount --rbind Projects projects")
	defer p.in(p.root, "umount -R projects Projects/"+decomposed)
	want := must(git.Locate(p.root + "/Projects/" + composed))(t)
	for _, spelling := range []string{"/projects/" + composed, "/Projects/" + decomposed, "/projects/" + decomposed} {
		equal(t, must(git.Locate(p.root+spelling))(t), want)
		equal(t, want.Formerly(p.root+spelling), p.root+spelling != want.Workspace)
	}
	apart := must(git.Locate(p.root + "/apart"))(t)
	equal(t, apart.Workspace, p.root+"/apart")
	equal(t, apart.Formerly(p.root+"/Apart"), false)
}
