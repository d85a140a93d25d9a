package job_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/job"
)

func TestBriefEndsWithThePromptByteForByte(t *testing.T) {
	prompt := []byte("\uFEFF  !ls %s\r\n\x1b[1m" + strings.Repeat("한글 $(x)\r\n", 100_000) + " \n\n")
	if err := job.CheckPrompt(prompt); err != nil {
		t.Fatal(err)
	}
	if _, task, _ := bytes.Cut(running().Brief("/bin/mam", prompt), []byte("## Task\n\n")); !bytes.Equal(task, prompt) {
		t.Error("the prompt was changed")
	}
}

func TestBriefsCommandsSurviveAShell(t *testing.T) {
	j := running()
	j.Folder = filepath.Join(t.TempDir(), "it's \"한글\" $HOME `x` %s *")
	mam := j.Folder + " mam"
	if err := os.Symlink("/bin/sh", mam); err != nil {
		t.Fatal(err)
	}
	// With a shell in mam's place, `mam report` runs this file.
	if err := os.WriteFile(filepath.Join(filepath.Dir(mam), "report"), []byte(`printf '%s|' "$@"; echo`),
		0o600); err != nil {
		t.Fatal(err)
	}
	var script string
	for row := range strings.Lines(string(j.Brief(mam, []byte("task")))) {
		if strings.HasPrefix(row, "    ") {
			script += row
		}
	}
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir = filepath.Dir(mam)
	out, err := cmd.CombinedOutput()
	const calls = `BOX|started|
BOX|completed|--detail|one-line summary|--file|BOX/result.md|
BOX|error|--detail|what went wrong|
BOX|progress|--detail|extend_request:600|
BOX|question|--detail|your question|
`
	want := strings.ReplaceAll(calls, "BOX", j.Folder+"/.mam/jobs/0a1b2c3d")
	if err != nil || string(out) != want {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestPromptIsRefusedWithItsCause(t *testing.T) {
	for prompt, want := range map[string]string{
		"": "empty", "\uFEFF \r\n\t": "empty", "\xff\xfeh\x00": "UTF-8", "a\x00": "UTF-8",
		strings.Repeat("a", job.MaxPrompt+1): "4 MiB",
		strings.Repeat("a", job.MaxPrompt):   "", strings.Repeat(" ", 5000) + "task": "",
	} {
		err := job.CheckPrompt([]byte(prompt))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v", prompt, err)
		}
	}
}
