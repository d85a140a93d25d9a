package scenario

import (
	"context"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func TestAnAgentSubmitsAnswersAndWaitsThroughMCP(t *testing.T) {
	w := rig.OnTmux(t)
	w.OK("create", "one", "--agent", "example")
	ctx, release := context.WithTimeout(t.Context(), rig.Patience)
	defer release()
	server := exec.Command(w.Mam, "mcp", "--workspace", w.Folder)
	server.Env = w.Environ
	server.Dir = w.Home
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	tools, err := client.Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	w.Must(err)
	defer func() {
		if err := tools.Close(); err != nil {
			t.Errorf("the server did not leave cleanly: %v", err)
		}
	}()
	use := func(tool, input string) (outcome view.Outcome) {
		result, err := tools.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(input)})
		w.Must(err)
		answer := result.Content[0].(*mcp.TextContent).Text
		if result.IsError || json.Unmarshal([]byte(answer), &outcome) != nil {
			t.Fatalf("%s %s: %s", tool, input, answer)
		}
		return outcome
	}

	id := string(use("submit", `{"to": "one", "prompt": "@question which?\n@say 끝", "timeout_sec": 600}`).JobID)
	named := `{"job_id": "` + id + `"`
	// Nothing but the submit has run, so it was that which started a supervisor.
	w.Await("the job to be typed", func() bool { return pointersTyped(w, id) == 1 })
	if got := use("wait", named+`}`); got.Question != "which?" || got.TimeoutSec != 600 {
		t.Fatalf("got %+v", got)
	}
	use("reply", named+`, "answer": "that one"}`)
	got := use("wait", named+`}`)
	if got.Status != job.Completed || !strings.Contains(got.Result, "끝") || got.Result != w.Job(id).Result {
		t.Errorf("got %+v", got)
	}
}
