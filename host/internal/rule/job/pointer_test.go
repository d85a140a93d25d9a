package job_test

import (
	"path"
	"regexp"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/sdk/example/script"
)

// linesOf returns every line that mam may type for a job in this folder.
func linesOf(t *testing.T, folder string) []string {
	j := running()
	j.Folder = folder
	lines := []string{j.PointerLine().Text}
	for _, move := range []job.Move{job.Nudge, job.Retry, job.GoOn, job.PointToReply} {
		line, ok := j.Line(move)
		if !ok {
			t.Fatalf("move %v types nothing", move)
		}
		lines = append(lines, line.Text)
	}
	return lines
}

func TestEveryTypedLineLeadsToTheBriefFromAnywhereAndStaysText(t *testing.T) {
	inert := regexp.MustCompile(`^Job 0a1b2c3d from mam: ([\pL\d/._'(),+"\\-]+ )+[a-z]+$`)
	for _, folder := range []string{
		"/home/me/작업", "/My Projects/a", "/a @b/$c", "/100%s/%!d", `/"q"\u0041`, "/`x` !ls  #y /z.png /w",
		"/e\u0301🙂\u202e\u2028\u00a0", "/a/brief.md b",
	} {
		for _, line := range linesOf(t, folder) {
			found, _ := script.BriefPath(line)
			if found != path.Join(folder, ".mam/jobs/0a1b2c3d/brief.md") || !inert.MatchString(line) {
				t.Errorf("%q: %s\nleads to %q", folder, line, found)
			}
		}
	}
	if reply := linesOf(t, "/w")[4]; !strings.Contains(reply, " /w/.mam/jobs/0a1b2c3d/reply-0.md ") {
		t.Errorf("the reply is not named in full: %s", reply)
	}
}

func TestAFolderTooLongToTypeIsDescribed(t *testing.T) {
	for _, line := range linesOf(t, strings.Repeat("/folder", 120)) {
		if len(line) > 300 || !strings.Contains(line, " .mam/jobs/0a1b2c3d/brief.md (paths begin in the folder that") {
			t.Error(line)
		}
	}
}
