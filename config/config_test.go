package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/config"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, user, workspace string, env ...string) (config.Config, error) {
	t.Helper()
	home, folder := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(home, "config.yaml"), []byte(user), 0o600))
	must(t, os.WriteFile(filepath.Join(folder, "mam.yaml"), []byte(workspace), 0o600))
	return config.Load(append(env, "MAM_HOME="+home), folder)
}

func TestWorktreeCopyIsAListOfPathsInsideTheRepository(t *testing.T) {
	home := t.TempDir()
	for yaml, want := range map[string]string{
		`[.env, "a b/*"]`: ".env|a b/*", "my file": "my file", "[../x]": "", "[/etc]": "", "{a: b}": "",
	} {
		if err := os.WriteFile(filepath.Join(home, "config.yaml"), []byte("worktree_copy: "+yaml), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := config.Load(config.Environ{"MAM_HOME=" + home}, "")
		if got := strings.Join(c.WorktreeCopy, "|"); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", yaml, got, err)
		}
	}
}

func TestEnvironmentBeatsWorkspaceBeatsUserBeatsDefault(t *testing.T) {
	c, err := load(t, "job_timeout: 1\nidle_timeout: 1\nwait_grace: 1\n",
		"job_timeout: 2\nidle_timeout: 2\nwait_grace:\n", "MAM_JOB_TIMEOUT_S=3")
	must(t, err)
	got := []time.Duration{c.JobTimeout, c.IdleTimeout, c.WaitGrace, c.StartTimeout}
	if !slices.Equal(got, []time.Duration{3 * time.Second, 2 * time.Second, time.Second, time.Minute}) ||
		len(c.Warnings) > 0 {
		t.Errorf("got %v, warnings %q", got, c.Warnings)
	}
}

func TestWorkspaceMaySetOnlyTimeBudgets(t *testing.T) {
	for key, value := range map[string]string{
		"mux": "tmux", "TMUX_SOCKET": "/x", "herdr_socket": "/x", "system_temp": "/x", "log_level": "trace",
		"agents": "{a: {plugin: b, args: [c]}}", "agents.a.plugin": "b", "no_such": "1",
	} {
		c, err := load(t, "", key+": "+value)
		must(t, err)
		if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], strings.ToLower(key)) {
			t.Errorf("%s: warnings %q", key, c.Warnings)
		}
		want, err := load(t, "", "")
		must(t, err)
		want.Paths, want.Warnings = c.Paths, c.Warnings
		if !reflect.DeepEqual(c, want) {
			t.Errorf("%s changed the settings to %+v", key, c)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, file := range map[string]string{
		"BOM and CRLF": "\uFEFFjob_timeout: 90\r\n\r\nmux: tmux\r\n",
		"upper case":   "JOB_TIMEOUT: 1M30S\nMux: TMUX",
		"comments":     "---\n# 설정\njob_timeout: '90' # s\nmux: tmux\n",
		"closing rule": "job_timeout: 90\nmux: tmux\n---\n",
		"leading zero": "job_timeout: 0090\nmux: tmux\n",
		"UTF-16":       "\xff\xfe" + strings.Join(strings.Split("job_timeout: 90\r\nmux: tmux", ""), "\x00") + "\x00",
	} {
		if c, err := load(t, file, ""); err != nil || c.JobTimeout != 90*time.Second || c.Mux != "tmux" ||
			len(c.Warnings) > 0 {
			t.Errorf("%s: %+v, %v", name, c, err)
		}
	}
}

func TestAgentEntryIsTakenAsWritten(t *testing.T) {
	c, err := load(t, "agents:\n  base: &base {plugin: P}\n  My.Agent:\n    <<: *base\n    Args: [--a, true, 1.10, "+
		"010, 2025-01-02]\n    options: {fast: false}\n", "")
	must(t, err)
	want := config.Agent{
		Plugin: "p", Args: []string{"--a", "true", "1.10", "010", "2025-01-02"},
		Options: map[string]string{"fast": "false"},
	}
	for _, name := range []string{"my.agent", "My.Agent"} {
		if got := c.Agent(name); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
	if got := c.Agent("other").Plugin; got != "other" {
		t.Errorf("default plugin %q", got)
	}
}

func TestBadFileNamesTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"job_timeout: soon": "job_timeout", "job_timeout: [1]": "one value", "mux: screen": "herdr",
		"tmux_socket: rel":         "absolute",
		"agents: {a: {argz: [x]}}": "did you mean args?", "workers: {a: {foldr: /x}}": "did you mean folder?",
		"agents:\n\ta: b": "not tabs",
		"job_timeout:1h":  "space after the colon", "mux: tmux\nmux: herdr": "already",
		"mux: tmux\n---\njob_timeout: 5": "second document",
		"mux: a\n\tb: c":                 "line", "just words": "line 1",
		strings.Repeat("#", 1<<20+1): "1 MiB",
	} {
		if _, err := load(t, file, ""); err == nil || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), "config.yaml") {
			t.Errorf("%.30q: %v", file, err)
		}
	}
}

func TestOnlyTheUsersFileMayBeALink(t *testing.T) {
	home, linked, piped := t.TempDir(), t.TempDir(), t.TempDir()
	target := filepath.Join(t.TempDir(), "dotfile")
	must(t, os.WriteFile(target, []byte("job_timeout: 5"), 0o600))
	must(t, os.Symlink(target, filepath.Join(home, "config.yaml")))
	must(t, os.Symlink(target, filepath.Join(linked, "mam.yaml")))
	must(t, syscall.Mkfifo(filepath.Join(piped, "mam.yaml"), 0o600))
	env := config.Environ{"MAM_HOME=" + home}
	if c, err := config.Load(env, t.TempDir()); err != nil || c.JobTimeout != 5*time.Second {
		t.Errorf("the user's link: %v, %v", c.JobTimeout, err)
	}
	for _, workspace := range []string{linked, piped} {
		if _, err := config.Load(env, workspace); err == nil || !strings.Contains(err.Error(), "mam.yaml") {
			t.Errorf("%s: %v", workspace, err)
		}
	}
}

func TestBadNumberInEnvironmentWarnsAndBadPlaceFails(t *testing.T) {
	for _, bad := range []string{"abc", "0", "-5", "NaN", "inf", "1e30", "1e-12", "9000h", "1,5", " "} {
		c, err := load(t, "job_timeout: 7", "", "MAM_JOB_TIMEOUT_S="+bad)
		if err != nil || c.JobTimeout != 7*time.Second || len(c.Warnings) != 1 {
			t.Errorf("%q: %v, %q, %v", bad, c.JobTimeout, c.Warnings, err)
		}
	}
	for _, name := range []string{"MAM_MUX", "MAM_TMUX_SOCKET", "MAM_SYSTEM_TEMP"} {
		if _, err := load(t, "", "", name+"=x"); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestPaths(t *testing.T) {
	d := t.TempDir()
	for _, c := range []struct {
		env   config.Environ
		state string
	}{
		{config.Environ{"HOME=" + d}, d + "/.local/state/mam"},
		{config.Environ{"HOME=" + d, "XDG_STATE_HOME=rel"}, d + "/.local/state/mam"},
		{config.Environ{"HOME=" + d, "XDG_STATE_HOME=" + d + "/x"}, d + "/x/mam"},
		{config.Environ{"XDG_STATE_HOME=" + d + "/x", "MAM_HOME=old", "MAM_HOME=" + d}, d + "/state"},
		{config.Environ{"HOME=" + d, "MAM_HOME=rel"}, ""},
		{nil, ""},
	} {
		if got, err := config.Load(c.env, ""); got.Paths.State != c.state || (err != nil) != (c.state == "") {
			t.Errorf("%q: %q, %v", c.env, got.Paths.State, err)
		}
	}
}

func TestAFileWithTheOtherExtensionIsNamed(t *testing.T) {
	home, folder := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(home, "config.yml"), []byte("mux: tmux"), 0o600))
	must(t, os.WriteFile(filepath.Join(folder, "mam.yml"), []byte("job_timeout: 5"), 0o600))
	c, err := config.Load([]string{"MAM_HOME=" + home}, folder)
	must(t, err)
	if len(c.Warnings) != 2 || !strings.Contains(c.Warnings[0], "config.yml") ||
		!strings.Contains(c.Warnings[1], "mam.yml") {
		t.Errorf("the warnings are %q", c.Warnings)
	}
}
