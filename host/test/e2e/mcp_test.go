//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// delegation is a task that has another session work out an answer which no prompt holds.
const delegation = `@tool submit {"to": "helper", "prompt": "@sh echo answer-$((6*7))"}
@tool wait {"job_id": "$JOB"}`

// delegates has the session "one" do a task that ends in the delegation.
func (w *world) delegates(before string) view.Outcome {
	w.T.Helper()
	earlier := len(rig.JSON[[]view.Job](w.World, "job", "list"))
	lead := rig.Decode[view.Outcome](w.Do("one", before+"\n"+delegation, "--json", "--timeout", "2m").
		Exits(0, "answer-42"))
	jobs := rig.JSON[[]view.Job](w.World, "job", "list")[earlier:]
	if len(jobs) != 2 || jobs[1].Session != "helper" || jobs[1].ParentID != lead.JobID ||
		jobs[1].Status != job.Completed {
		w.T.Fatalf("want a completed child of %s: %+v", lead.JobID, jobs)
	}
	return lead
}

func TestASandboxedCodexDelegatesToClaudeThroughMCP(t *testing.T) {
	w := onTmux(t)
	w.useClaude(w.Folder)
	w.useCodex(w.Folder)
	// Codex passes this variable to no server by itself.
	state := w.Mkdir(w.Home, "elsewhere")
	w.World = w.With("XDG_STATE_HOME=" + state)
	w.OK("create", "one", "--agent", "codex", "--permissions", "auto")
	w.OK("create", "helper", "--agent", "claude", "--permissions", "auto")
	lead := w.delegates(`@sh test -d ` + state + `/mam && ! test -w ` + state + `/mam && echo read-only-registry`)
	if !strings.Contains(lead.Result, "read-only-registry") {
		t.Errorf("codex was not sandboxed: %s", lead.Result)
	}
}
