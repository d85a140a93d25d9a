package review_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/loop"
)

// shell is a person or an agent at work in a folder.
type shell struct {
	t       *testing.T
	folder  string
	environ []string
}

func (s shell) in(folder string) shell {
	s.folder = folder
	return s
}

func (s shell) with(variables ...string) shell {
	s.environ = slices.Concat(s.environ, variables)
	return s
}

// try runs a script up to its first failure, and returns what it has printed.
func (s shell) try(script string) (string, error) {
	var complaints strings.Builder
	cmd := exec.Command("/bin/sh", "-ec", script)
	author := s.with("GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.invalid")
	cmd.Dir, cmd.Env, cmd.Stderr = s.folder, author.environ, &complaints
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", script, err, complaints.String())
	}
	return strings.TrimSpace(string(output)), err
}

func (s shell) sh(script string) string {
	s.t.Helper()
	output, err := s.try(script)
	succeeds(s.t, err)
	return output
}

func (s shell) prints(script, want string) {
	s.t.Helper()
	if got := s.sh(script); got != want {
		s.t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

// answer plays an agent, which goes on after a command has failed. Its script finds the prompt in $brief, and a
// reviewer's the folder that the prompt names in $checkout.
func (s shell) answer(prompt, script string) string {
	_, rest, _ := strings.Cut(prompt, "\n- Checkout: ")
	checkout, _, _ := strings.Cut(rest, "\n")
	said, _ := s.with("brief="+prompt, "checkout="+checkout).try("set +e\n" + script)
	return said
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want %q", err, words)
	}
}

// stands fails the test unless a loop has a status, and each of the words in its reason.
func stands(t *testing.T, l loop.Loop, status loop.Status, words ...string) {
	t.Helper()
	missing := func(word string) bool { return !strings.Contains(l.Reason, word) }
	if l.Status != status || slices.ContainsFunc(words, missing) {
		t.Fatalf("the loop is %s (%s), want %s %q\n%+v", l.Status, l.Reason, status, words, l.Steps)
	}
}
