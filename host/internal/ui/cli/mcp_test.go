package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/ui/cli"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

// toolClient is an agent's side of `mam mcp`.
type toolClient struct {
	sh shell
	*mcp.ClientSession
}

func (sh shell) connectTools(workspace string) toolClient {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	call := cli.Call{
		Args:    []string{"mcp", "--workspace", workspace},
		Environ: sh.environ,
		Streams: cli.Streams{In: serverIn, Out: serverOut, Err: sh.T.Output()},
		Connect: sh.connect,
	}
	left := make(chan cli.Code)
	go func() { left <- call.Run(context.Background()) }()
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	s, err := client.Connect(sh.T.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	sh.Must(err)
	sh.T.Cleanup(func() {
		err := s.Close()
		if code := <-left; err != nil || code != cli.Done {
			sh.T.Errorf("the server left with %v: %v", code, err)
		}
	})
	return toolClient{sh, s}
}

func (c toolClient) call(tool, input string) (text string, failed bool) {
	result, err := c.CallTool(c.sh.T.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(input)})
	c.sh.Must(err)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (c toolClient) refuses(tool, input, words string) {
	c.sh.T.Helper()
	if text, failed := c.call(tool, input); !failed || !strings.Contains(text, words) {
		c.sh.T.Errorf("%s %s: want an error with %q, got %s", tool, input, words, text)
	}
}

func useTool[T any](c toolClient, tool, input string) (out T) {
	c.sh.T.Helper()
	if text, failed := c.call(tool, input); failed || json.Unmarshal([]byte(text), &out) != nil {
		c.sh.T.Fatalf("%s %s: %s", tool, input, text)
	}
	return out
}

func TestAWaitThroughMCPRunsOutWithoutEndingTheJobAndACancelEndsIt(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.Start("one", sim.Obeys)
		c := sh.connectTools(sh.Workspace)
		sh.ok("job", "wait", sh.submit("one", "completed"))
		slow := useTool[view.Job](c, "submit", `{"to": "one", "prompt": "started; work 10m"}`)
		named := `{"job_id": "` + string(slow.JobID) + `"`
		for asked, want := range map[string]time.Duration{"1": time.Second, "500": 50 * time.Second} {
			began := time.Now()
			got := useTool[view.Outcome](c, "wait", named+`, "seconds": `+asked+`}`)
			if waited := time.Since(began).Round(time.Second); !got.EndedAt.IsZero() || waited != want {
				t.Fatalf("a wait of %s s took %s on the simulated clock, and gave %+v", asked, waited, got)
			}
		}
		useTool[view.Job](c, "cancel", named+`}`)
		all := useTool[view.Team](c, "status", `{}`)
		if len(all.Sessions) != 1 || len(all.Jobs) != 2 || all.Jobs[1].Status != job.Cancelled {
			t.Errorf("got %+v", all)
		}
	})
}

func TestALoopRunsThroughMCPAndOnlyItsWorkspaceSeesIt(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.beginLoops("PASS")
		c := sh.connectTools(sh.Workspace)
		started := useTool[view.StartedLoop](c, "loop", `{"task": "add a line"}`)
		named := `{"loop_id": "` + string(started.LoopID) + `"}`
		l := useTool[view.Loop](c, "loop_wait", named)
		reports := useTool[view.Reports](c, "reports", named).Reports
		if l.Status != loop.Passed || len(reports) != 2 {
			t.Fatalf("got %+v\nand %+v", l, reports)
		}
		if last := reports[1]; last.Verdict != loop.Pass || !strings.Contains(last.Result, "as I see it") {
			t.Errorf("got %+v", last)
		}

		other := sh.connectTools(t.TempDir())
		open := job.ID(sh.submit("human", "a secret"))
		sh.AwaitEvent(open, "delivered")
		other.refuses("loop_wait", named, "not found")
		other.refuses("loop_cancel", named, "not found")
		other.refuses("reports", named, "not found")
		other.refuses("submit", `{"to": "c", "prompt": "x"}`, "not found")
		other.refuses("wait", fmt.Sprintf(`{"job_id": %q}`, open), "not found")
		other.refuses("cancel", fmt.Sprintf(`{"job_id": %q}`, open), "not found")
		other.refuses("reply", fmt.Sprintf(`{"job_id": %q, "answer": "x"}`, open), "not found")
		all := useTool[view.Team](other, "status", `{}`)
		if len(all.Sessions)+len(all.Jobs) > 0 || sh.Job(open).Status != job.Running {
			t.Errorf("another workspace saw or changed something: %+v", all)
		}
	})
}

func TestMCPTakesNoCommandPathOrPermission(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		c := sh.connectTools(sh.Workspace)
		// Whatever is added to this list is handed to every sandboxed agent.
		want := []string{
			"cancel job_id reason",
			"loop creator max_loop plan planner reviewers task timeout_sec",
			"loop_cancel loop_id",
			"loop_wait loop_id seconds",
			"propose acceptance after goal priority title",
			"reply answer job_id",
			"reports loop_id",
			"status",
			"submit prompt timeout_sec to",
			"summary",
			"tasks all from",
			"wait job_id seconds",
		}
		var got []string
		for tool, err := range c.Tools(t.Context(), nil) {
			sh.Must(err)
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
		if jobs := decode[[]view.Job](sh.ok("job", "list", "--json")); len(jobs) > 0 {
			t.Errorf("got %+v", jobs)
		}
	})
}

func TestAnAgentLearnsOfADialogAndCanEndItsLoop(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.beginLoops("PASS")
		sh.Restart("c", func(turn sim.Turn) {
			turn.Set(func(s *sim.State) {
				s.State = sdk.StateBlocked
				s.Detail = "Run the migration?"
			})
		})
		c := sh.connectTools(sh.Workspace)
		started := useTool[view.StartedLoop](c, "loop", `{"task": "migrate"}`)
		sh.Await("the dialog", func() bool {
			sh.Pass(5 * time.Second)
			status, _ := c.call("status", `{}`)
			return strings.Contains(status, `"dialog":"Run the migration?`) && strings.Contains(status, `"loops":[{`)
		})
		l := useTool[view.Loop](c, "loop_cancel", fmt.Sprintf(`{"loop_id": %q}`, started.LoopID))
		if l.Status != loop.Cancelled {
			t.Errorf("got %+v", l)
		}
	})
}
