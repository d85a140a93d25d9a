package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/config"
)

const everyProposal = `validate: make test
worktree_setup: npm ci
worktree_teardown: make down
worktree_copy: [.env, .npmrc]
worktree_inputs: package.json
protected: [".ci/**"]
`

// workspaceOf returns a folder with files, given as a name and then its text.
func workspaceOf(t *testing.T, files ...string) string {
	t.Helper()
	folder := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		must(t, os.WriteFile(filepath.Join(folder, file[0]), []byte(file[1]), 0o600))
	}
	return folder
}

func loadFrom(t *testing.T, workspace string, others ...string) config.Config {
	t.Helper()
	c, err := config.Load(config.Environ{"MAM_HOME=" + t.TempDir()}, workspace, others...)
	must(t, err)
	return c
}

func proposable(c config.Config) []string {
	return []string{
		c.Validate, c.WorktreeSetup, c.WorktreeTeardown, strings.Join(c.WorktreeCopy, "|"),
		strings.Join(c.WorktreeInputs, "|"), strings.Join(c.Protected, "|"), c.WorktreeInclude,
	}
}

func TestAProposalHasNoEffectUntilItIsAllowed(t *testing.T) {
	c := loadFrom(t, workspaceOf(t, "mam.yaml", everyProposal, config.IncludeFile, "*.key\n"))
	bare := loadFrom(t, workspaceOf(t))
	if got := proposable(c); strings.Join(got, "") != "" || !reflect.DeepEqual(c.Entries(), bare.Entries()) {
		t.Errorf("before: %q, shown as %v", got, c.Entries())
	}
	must(t, c.Allow())
	want := []string{"make test", "npm ci", "make down", ".env|.npmrc", "package.json", ".ci/**", "*.key\n"}
	if got := proposable(c); !slices.Equal(got, want) || len(c.Warnings) > 0 {
		t.Errorf("after: %q, warnings %q", got, c.Warnings)
	}
}

func TestAnAllowedProposalLiesBetweenTheUsersFileAndTheEnvironmentAndProtectedPathsAddUp(t *testing.T) {
	const user = "validate: user\nworktree_setup: user\nworktree_teardown: user\nworktree_copy: user\n" +
		"worktree_inputs: user\nprotected: a,b"
	const workspace = "validate: theirs\nworktree_setup: theirs\nworktree_teardown:\nworktree_copy: []\n" +
		"worktree_inputs: theirs\nprotected: [theirs]"
	c, err := load(t, user, workspace, "MAM_VALIDATE=a:b", "MAM_WORKTREE_INPUTS=x:y", "MAM_PROTECTED=c:d")
	must(t, err)
	must(t, c.Allow())
	if got := proposable(c); !slices.Equal(got, []string{"a:b", "theirs", "user", "", "x|y", "a,b|c|d|theirs", ""}) {
		t.Errorf("got %q", got)
	}
	var shown []string
	for _, e := range c.Entries() {
		if e.Key == "protected" {
			shown = append(shown, e.Value+" "+filepath.Base(e.String()))
		}
	}
	if !slices.Equal(shown, []string{"a,b config.yaml", "c:d MAM_PROTECTED", "theirs mam.yaml"}) {
		t.Errorf("shown as %q", shown)
	}
}

func TestTheDigestChangesWithWhatWouldBeDoneAndWithNothingElse(t *testing.T) {
	digest := func(yaml, include string) config.Digest {
		return loadFrom(t, workspaceOf(t, "mam.yaml", yaml, config.IncludeFile, include)).Proposal.Digest()
	}
	first := digest(everyProposal, "a\n")
	const rewritten = "\uFEFF# ours\r\nPROTECTED: .ci/**\r\njob_timeout: 5\r\nteam: [{name: a, agent: b}]\r\n" +
		"worktree_inputs: [package.json]\r\nworktree_copy:\r\n- .npmrc\r\n- .env\r\n" +
		"worktree_teardown: 'make down' # last\r\nworktree_setup: npm ci\r\nvalidate: make test\r\n"
	if digest(rewritten, "a\r\n") != first {
		t.Error("the way it is written has changed the digest")
	}
	seen := []config.Digest{first, digest(everyProposal, "b\n"), digest(everyProposal, "")}
	for _, edit := range [][2]string{
		{"make test", "make  test"}, {"npm ci", "npm i"}, {"make down", `""`}, {"make down", ""},
		{".env, .npmrc", ".env"}, {".env, .npmrc", ".env .npmrc"}, {"package.json", "go.mod"}, {".ci/**", ".ci/*"},
		{"make test", "!!binary /w=="}, {"make test", "!!binary /g=="},
		{"worktree_teardown: make down", "# none\nworktree_teardown: 'make down '"},
	} {
		seen = append(seen, digest(strings.Replace(everyProposal, edit[0], edit[1], 1), "a\n"))
	}
	seen = append(seen, digest("validate: a", ""), digest("worktree_setup: a", ""))
	for i, d := range seen {
		if earlier := slices.Index(seen, d); earlier < i {
			t.Errorf("proposals %d and %d have one digest", earlier, i)
		}
	}
}

func TestABadProposalLoadsAndCannotBeAllowed(t *testing.T) {
	for yaml, want := range map[string]string{
		"worktree_copy: [../x]": "inside a repository", "protected: /etc": "inside a repository",
		"worktree_inputs: {a: b}": "list of paths", "worktree_setup: [a, b]": "one value",
	} {
		c, err := load(t, "", "validate: x\n"+yaml)
		must(t, err)
		key, _, _ := strings.Cut(yaml, ":")
		err = c.Allow()
		if err == nil || !strings.Contains(err.Error(), "mam.yaml: "+key) || !strings.Contains(err.Error(), want) ||
			c.Validate != "" {
			t.Errorf("%s: %v, and the gate is %q", yaml, err, c.Validate)
		}
	}
}

func TestPermissionsAndPortsAreTheUsersAlone(t *testing.T) {
	c, err := load(t, "", "permissions: full\nfirst_port: 3000")
	if err != nil || c.Permissions != "" || c.FirstPort != 20000 || c.Proposal.Made() || len(c.Warnings) != 2 {
		t.Errorf("from a workspace: %+v, %v", c, err)
	}
	c, err = load(t, "permissions: Auto\nfirst_port: 3000", "", "MAM_FIRST_PORT=80")
	if err != nil || c.Permissions != "auto" || c.FirstPort != 3000 || len(c.Warnings) != 1 {
		t.Errorf("from the user: %+v, %v", c, err)
	}
	for _, bad := range []string{"permissions: all", "first_port: 1023", "first_port: 65527"} {
		if _, err := load(t, bad, ""); err == nil {
			t.Errorf("%s is accepted", bad)
		}
	}
}

func TestAnIncludeFileAloneIsHonouredHoweverItWasSaved(t *testing.T) {
	for name, saved := range map[string]string{
		"plain": "a\né\n", "BOM and CRLF": "\uFEFFa\r\né\r\n",
		"UTF-16LE": "\xff\xfea\x00\r\x00\n\x00\xe9\x00\n\x00", "UTF-16BE": "\xfe\xff\x00a\x00\n\x00\xe9\x00\n",
	} {
		c := loadFrom(t, workspaceOf(t, "mam.yaml", "job_timeout: 5\nvalidate:", config.IncludeFile, saved))
		if c.WorktreeInclude != "a\né\n" || c.Proposal.Made() || len(c.Warnings) > 0 {
			t.Errorf("%s: %q, warnings %q", name, c.WorktreeInclude, c.Warnings)
		}
	}
}

func TestAnUnfitIncludeFileIsIgnoredWithItsReason(t *testing.T) {
	home := workspaceOf(t, config.IncludeFile, "other\n")
	linked, piped := t.TempDir(), t.TempDir()
	must(t, os.Symlink(filepath.Join(home, config.IncludeFile), filepath.Join(linked, config.IncludeFile)))
	must(t, syscall.Mkfifo(filepath.Join(piped, config.IncludeFile), 0o600))
	holding := func(text string) string { return workspaceOf(t, config.IncludeFile, text) }
	for folder, want := range map[string]string{
		linked: "is a link", piped: "regular file", holding(strings.Repeat("a", 64<<10+1)): "64 KiB",
		holding("a\x00\n\x00"): "UTF-8", holding("caf\xe9"): "UTF-8",
	} {
		c := loadFrom(t, folder, home)
		if c.WorktreeInclude != "" || len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], want) {
			t.Errorf("want %q: %.20q, warnings %q", want, c.WorktreeInclude, c.Warnings)
		}
	}
}
