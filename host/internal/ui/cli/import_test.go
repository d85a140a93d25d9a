package cli_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/cli"
	"mam.local/mam/host/internal/ui/view"
)

// filesBelow returns the content of each file by its path.
func (sh shell) filesBelow(dir string) map[string]string {
	files := map[string]string{}
	sh.Must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		files[path] = string(content)
		return err
	}))
	return files
}

func TestImportedJobsAreSilentHistoryWithoutSecrets(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		const file = `{"job_id": %q, "status": %q, "created_at": %q, "updated_at": "1999-06-19T10:00:00Z",
			"agent_session": "tmux:old", "prompt": "검토 with tok-3n", "auth_token": "tok-3n",
			"broker": {"password": "pa55word"}, "timeout_sec": 90}`
		sh.write(".mam/jobs/bbbbbbbb.json", fmt.Sprintf(file, "bbbbbbbb", "completed", "1999-06-19T09:00:00Z"))
		sh.write(".mam/jobs/aaaaaaaa.json", fmt.Sprintf(file, "aaaaaaaa", "running", "1999-06-19T09:30:00Z"))
		sh.write(".mam/jobs/cccccccc.json", "{")
		linked := sh.write(filepath.Join(sh.home, "linked.json"), fmt.Sprintf(file, "dddddddd", "error", ""))
		sh.Must(os.Symlink(linked, ".mam/jobs/dddddddd.json"))
		sh.write(".mam/jobs/bbbbbbbb/brief.md", "the scripts' own")
		sh.write(".mam/delegate_job_logs/bbbbbbbb/events.ndjson", `{"event": "registered"}
{"event": "started", "job_id": "bbbbbbbb", "detail": "using pa55word", "data": {"auth_token": "tok-3n"}}
{"event": "progress", "job_id": "aaaaaaaa"}
{"event": "published", "payload": {"event": "completed", "detail": "PASS"}}
`)
		before := sh.filesBelow(".mam")
		// Without a supervisor to deliver it, a notice stays in the registry.
		sh.Supervisor.Forbid(errors.New("no supervisor"))

		sh.ok("import", "--dry-run").prints("Would import 0 sessions and 2 jobs",
			"not used: jobs/cccccccc.json: ", "not a job",
			"not used: jobs/dddddddd.json: ", "not a regular file",
			"not used: delegate_job_logs/bbbbbbbb/events.ndjson line 3: ", "another job")
		got := decode[view.Import](sh.ok("import", "--json"))
		if len(got.Unused) != 3 || len(got.Jobs) != 2 {
			t.Fatalf("got %+v", got)
		}
		if got.Jobs[0].Detail != "PASS" || got.Jobs[0].Session != "old" || got.Jobs[1].Status != job.Cancelled {
			t.Errorf("got %+v", got.Jobs)
		}
		if sh.Count("bbbbbbbb", "started using [secret]") != 1 ||
			sh.Count("aaaaaaaa", "cancelled it was still running") != 1 {
			t.Errorf("got %q and %q", sh.Story("bbbbbbbb"), sh.Story("aaaaaaaa"))
		}
		sh.ok("import").prints("0 jobs; 2 imported before")
		if notice, taken, err := sh.Registry.TakeNotice(t.Context()); err != nil || taken {
			t.Errorf("the person would be told %+v: %v", notice, err)
		}
		for path, content := range sh.filesBelow(sh.Registry.Dir()) {
			if strings.Contains(content, "tok-3n") || strings.Contains(content, "pa55word") {
				t.Errorf("%s holds a secret", path)
			}
		}

		sh.Pass(2 * time.Second)
		sh.ok("job", "prune", "--older-than", "1s", "--yes")
		sh.run("job", "show", "bbbbbbbb").exits(cli.Failed, "not found")
		if !maps.Equal(before, sh.filesBelow(".mam")) {
			t.Error("an old file changed")
		}
	})
}
