package skills

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func install(t *testing.T, workspace string) map[Action]int {
	t.Helper()
	outcomes, err := Install(workspace)
	must(t, err)
	counts := map[Action]int{}
	for _, o := range outcomes {
		counts[o.Action]++
	}
	return counts
}

func TestOnlyAFileThatIsAsMamWroteItIsUpdated(t *testing.T) {
	old := seal([]byte("an older skill\n"))
	for name, c := range map[string]struct {
		have []byte
		want Action
	}{
		"older":           {old, Updated},
		"older with CRLF": {bytes.ReplaceAll(old, []byte("\n"), []byte("\r\n")), Updated},
		"edited":          {append([]byte("mine\n"), old...), Kept},
		"added to":        {append(bytes.Clone(old), "mine\n"...), Kept},
		"emptied":         {[]byte{}, Kept},
		"the user's own":  {[]byte("mine\n"), Kept},
	} {
		t.Run(name, func(t *testing.T) {
			workspace := t.TempDir()
			if got := install(t, workspace); got[Written] != 6 {
				t.Fatalf("got %v", got)
			}
			file := filepath.Join(workspace, ".claude/skills/mam-reporting/SKILL.md")
			want, err := os.ReadFile(file)
			must(t, err)
			if c.want == Kept {
				want = c.have
			}
			must(t, os.WriteFile(file, c.have, 0o600))
			got := install(t, workspace)
			if now, _ := os.ReadFile(file); got[c.want] != 1 || got[Unchanged] != 5 || !bytes.Equal(now, want) {
				t.Errorf("got %v and %q", got, now)
			}
		})
	}
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	for link, kept := range map[string]int{
		".claude": 3, ".agents/skills": 3, ".agents/skills/mam-reviewing/SKILL.md": 1,
	} {
		workspace, outside := t.TempDir(), t.TempDir()
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(workspace, link)), 0o700))
		must(t, os.Symlink(outside, filepath.Join(workspace, link)))
		got := install(t, workspace)
		if leaked, _ := os.ReadDir(outside); got[Kept] != kept || got[Written] != 6-kept || len(leaked) > 0 {
			t.Errorf("%s: got %v and %v", link, got, leaked)
		}
	}
}
