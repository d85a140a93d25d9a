package scenario

import (
	"context"
	"encoding/json"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// toolClient is an agent's side of `mam mcp`.
type toolClient struct {
	w *rig.World
	*mcp.ClientSession
}

func connectTools(w *rig.World) toolClient {
	cmd := exec.Command(w.Mam, "mcp", "--workspace", w.Folder)
	cmd.Env, cmd.Dir = w.Environ, w.Home
	ctx, release := context.WithTimeout(w.T.Context(), rig.Patience)
	defer release()
	s, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
		Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	w.Must(err)
	w.T.Cleanup(func() {
		if err := s.Close(); err != nil {
			w.T.Errorf("the server did not leave cleanly: %v", err)
		}
	})
	return toolClient{w, s}
}

func (c toolClient) call(tool, input string) (text string, failed bool) {
	ctx, release := context.WithTimeout(c.w.T.Context(), rig.Patience)
	defer release()
	result, err := c.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(input)})
	c.w.Must(err)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (c toolClient) refuses(tool, input, words string) {
	c.w.T.Helper()
	if text, failed := c.call(tool, input); !failed || !strings.Contains(text, words) {
		c.w.T.Errorf("%s %s: want an error with %q, got %s", tool, input, words, text)
	}
}

func useTool[T any](c toolClient, tool, input string) (out T) {
	c.w.T.Helper()
	if text, failed := c.call(tool, input); failed || json.Unmarshal([]byte(text), &out) != nil {
		c.w.T.Fatalf("%s %s: %s", tool, input, text)
	}
	return out
}

func TestAnAgentSubmitsAnswersWaitsAndCancelsThroughMCP(t *testing.T) {
	w := rig.OnTmux(t)
	w.OK("create", "one", "--agent", "example")
	c := connectTools(w)
	asking := useTool[view.Job](c, "submit", `{"to": "one", "prompt": "@question which?\n@say 끝", "timeout_sec": 600}`)
	named := `{"job_id": "` + string(asking.JobID) + `"`
	// Nothing but the submit has run, so it was that which started a supervisor.
	w.Await("the job to be typed", func() bool { return pointersTyped(w, string(asking.JobID)) == 1 })
	if got := useTool[view.Outcome](c, "wait", named+`}`); got.Question != "which?" || got.TimeoutSec != 600 {
		t.Fatalf("got %+v", got)
	}
	useTool[view.Job](c, "reply", named+`, "answer": "that one"}`)
	got := useTool[view.Outcome](c, "wait", named+`}`)
	if got.Status != job.Completed || !strings.Contains(got.Result, "끝") ||
		got.Result != w.Job(string(asking.JobID)).Result {
		t.Fatalf("got %+v", got)
	}

	slow := useTool[view.Job](c, "submit", `{"to": "one", "prompt": "@sleep 10m"}`)
	named = `{"job_id": "` + string(slow.JobID) + `"`
	if got := useTool[view.Outcome](c, "wait", named+`, "seconds": 1}`); !got.EndedAt.IsZero() {
		t.Fatalf("a wait that ran out ended the job: %+v", got)
	}
	useTool[view.Job](c, "cancel", named+`}`)
	if all := useTool[view.Team](c, "status", `{}`); len(all.Sessions) != 1 || len(all.Jobs) != 2 ||
		all.Jobs[1].Status != job.Cancelled {
		t.Errorf("got %+v", all)
	}
}

func TestALoopRunsThroughMCPAndOnlyItsWorkspaceSeesIt(t *testing.T) {
	w := rig.OnTmux(t)
	tm := newTeam(w, `c:*) echo two > tracked;; *) echo fine; echo '[VERDICT: PASS]';;`, "r")
	c := connectTools(w)
	task, err := json.Marshal(tm.task)
	w.Must(err)
	started := useTool[view.StartedLoop](c, "loop", `{"task": `+string(task)+`}`)
	named := `{"loop_id": "` + string(started.LoopID) + `"}`
	l := useTool[view.Loop](c, "loop_wait", named)
	reports := useTool[view.Reports](c, "reports", named).Reports
	if l.Status != loop.Passed || len(reports) != 2 || reports[1].Verdict != loop.Pass ||
		!strings.Contains(reports[1].Result, "fine") {
		t.Fatalf("got %+v\nand %+v", l, reports)
	}

	other := connectTools(w.In(w.Mkdir(w.Dir, "other")))
	open := w.Submit("human", "a secret")
	other.refuses("loop_wait", named, "not found")
	other.refuses("loop_cancel", named, "not found")
	other.refuses("reports", named, "not found")
	other.refuses("submit", `{"to": "c", "prompt": "x"}`, "not found")
	other.refuses("wait", `{"job_id": "`+open+`"}`, "not found")
	other.refuses("cancel", `{"job_id": "`+open+`"}`, "not found")
	other.refuses("reply", `{"job_id": "`+open+`", "answer": "x"}`, "not found")
	if all := useTool[view.Team](other, "status", `{}`); len(all.Sessions)+len(all.Jobs) > 0 ||
		w.Job(open).Status != job.Running {
		t.Errorf("another workspace saw or changed something: %+v", all)
	}
}

func TestMCPTakesNoCommandPathOrPermission(t *testing.T) {
	w := rig.OnTmux(t)
	c := connectTools(w)
	// Whatever is added to this list is handed to every sandboxed agent.
	want := []string{
		"cancel job_id reason", "loop creator max_loop plan planner reviewers task timeout_sec", "loop_cancel loop_id",
		"loop_wait loop_id seconds",
		"reply answer job_id", "reports loop_id", "status", "submit prompt timeout_sec to", "wait job_id seconds",
	}
	var got []string
	for tool, err := range c.Tools(t.Context(), nil) {
		w.Must(err)
		inputs, _ := tool.InputSchema.(map[string]any)["properties"].(map[string]any)
		got = append(got, strings.Join(append([]string{tool.Name}, slices.Sorted(maps.Keys(inputs))...), " "))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	c.refuses("submit", `{"to": "human", "prompt": "x", "validate": "true"}`, "validate")
	c.refuses("submit", `{"to": "remote:box", "prompt": "x"}`, "is a worker")
	c.refuses("submit", `{"to": "`+job.CommandPrefix+`box", "prompt": "x"}`, "is a worker")
	c.refuses("submit", `{"to": "human", "prompt": "x", "timeout_sec": -1}`, "timeout_sec")
	c.refuses("submit", `{"to": "human", "prompt": " "}`, "empty")
	c.refuses("loop", `{"task": "x", "reviewers": ["remote:box"]}`, "remote:box")
	if jobs := rig.JSON[[]view.Job](w, "job", "list"); len(jobs) > 0 {
		t.Errorf("got %+v", jobs)
	}
}

func TestAnAgentLearnsOfADialogAndCanEndItsLoop(t *testing.T) {
	w := rig.OnTmux(t)
	newTeam(w, ``, "r")
	c := connectTools(w)
	started := useTool[view.StartedLoop](c, "loop", `{"task": "@ask Run the migration?"}`)
	w.Await("the dialog", func() bool {
		text, _ := c.call("status", `{}`)
		return strings.Contains(text, `"dialog":"Run the migration?`) && strings.Contains(text, `"loops":[{`)
	})
	if l := useTool[view.Loop](c, "loop_cancel",
		`{"loop_id": "`+string(started.LoopID)+`"}`); l.Status != loop.Cancelled {
		t.Errorf("got %+v", l)
	}
}
