//go:build bench

package bench

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/task"
)

func BenchmarkTheBoardWithAThousandTasks(b *testing.B) {
	const tasks = 1000
	p := newProject(b, 1)
	p.OK("task", "import", p.plan(waves(tasks, tasks/20), 0))
	p.age(tasks)
	url := p.Start("web").AwaitLine()
	var size int
	fetch := func() {
		response, err := http.Get(url)
		p.Must(err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		p.Must(err)
		if rows := strings.Count(string(page), `<li id="t`); rows != tasks {
			b.Fatalf("the board has %d rows: %.500s", rows, page)
		}
		size = len(page)
	}
	first := timed(fetch)
	compare(b, "board", 31, fetch, command(p.World, p.Mam, "task", "list", "--all", "--json"))
	b.ReportMetric(first.Seconds()*1000, "first-ms")
	b.ReportMetric(float64(size)/1000, "page-KB")
}

// age records what many nights would have: six tasks in ten are merged, a third of those flagged, and one in fifty has
// failed.
func (p *project) age(tasks int) {
	ctx := p.T.Context()
	workspace, err := filepath.EvalSymlinks(p.Folder)
	p.Must(err)
	r, err := registry.Open(ctx, p.State)
	p.Must(err)
	defer r.Close()
	p.Must(r.Update(ctx, func(tx *registry.Tx) error {
		for i := range tasks {
			t, err := tx.Task(ctx, workspace, task.ID(i+1))
			p.Must(err)
			switch {
			case i%10 < 6:
				t.Creator, t.Reviewer, t.Flaky, t.Began = "claude", "codex", i%10 < 2, time.Now()
				t.Intent.Commit, t.Intent.Size = fmt.Sprintf("%040x", i), task.Size{Files: 3, Added: 120, Removed: 14}
				t.Arrive(task.DefaultBranch, time.Now())
			case i%50 == 9:
				t.Status, t.Detail = task.Failed, "round 5, the last, did not pass"
			}
			p.Must(tx.SaveTask(ctx, &t))
		}
		return nil
	}))
}
