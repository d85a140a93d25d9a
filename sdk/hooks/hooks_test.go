package hooks

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
)

func signals(payloads ...string) (all []sdk.Signal) {
	for i, payload := range payloads {
		all = append(all, sdk.Signal{
			ID: sdk.SignalID(i + 1), At: time.Unix(int64(i+1), 0), Payload: []byte(payload), Waiting: true,
		})
	}
	return all
}

func TestOnlyTheMainAgentsOwnEventsAreReceiptsAndTurns(t *testing.T) {
	const prompt = `"hook_event_name":"UserPromptSubmit","prompt":"Job 1 from mam: read"`
	events := Read(signals(
		`{"session_id":"A",`+prompt+`,"error":{"of":"a new type"}}`,
		`{"session_id":"a","agent_id":"helper",`+prompt+`}`,
		`{"session_id":"nested",`+prompt+`}`,
		`{"session_id":"a","agent_id":"helper","hook_event_name":"StopFailure"}`,
		`{"session_id":"a","hook_event_name":"Stop","last_assistant_message":"cut sh`,
		`[]`,
	)).Of("a")
	got := events.Received([]string{"Job 1 from mam"})
	if got.Unix() != 1 || events.Turn().State() != sdk.StateWorking {
		t.Errorf("received at %s, and the turn is %+v", got, events.Turn())
	}
	if got := events.Received([]string{"Job 2 from mam", "Job 1 from mam"}); !got.IsZero() {
		t.Errorf("an earlier pointer's receipt counts: %s", got)
	}
}

func TestARequestIsShownExactlyAndAnsweredInItsOwnTerms(t *testing.T) {
	const (
		which   = `{"question":"Which?","options":[{"label":"a","description":"first"},{"label":"deny"}]}`
		allowed = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}`
	)
	permission := []string{sdk.Allow, sdk.Deny}
	for _, c := range []struct {
		tool, input, text string
		choices           []string
		answer, reply     string
	}{
		{"Bash", `{"command":"a\n  b","description":"x"}`, "Bash: a\n  b", permission, sdk.Allow, allowed},
		{
			"Bash", `{"command":"a","dangerouslyDisableSandbox":true}`, "Bash, outside its sandbox: a",
			permission, sdk.Allow, allowed,
		},
		{"Write", `{"file_path":"/a b","content":"x"}`, "Write: /a b", permission, sdk.Deny, `"deny","message"`},
		{"mcp__db", `{"command":"x","on":"live"}`, `mcp__db: {"command":"x","on":"live"}`, permission, "yes", ""},
		{
			"apply_patch", `{"command":"*** Begin Patch\n*** Add File: /a\n+x\n*** Delete File: /b\n*** End Patch"}`,
			"apply_patch: Add File: /a, Delete File: /b", permission, sdk.Allow, allowed,
		},
		{
			"apply_patch", `{"command":"*** Add File: /a\r\n+x\n \u00a0*** Delete File: /b \n*** End Patch"}`,
			"apply_patch: Add File: /a, Delete File: /b", permission, sdk.Allow, allowed,
		},
		{
			questionTool, `{"questions":[` + which + `]}`, "Which?\n- a: first\n- deny", []string{"a", "deny"},
			"deny", `"allow","updatedInput":{"answers":{"Which?":"deny"},"questions":[` + which,
		},
		{questionTool, `{"questions":[{"question":"A?"},{"question":"B?"}]}`, "A?\nB?", nil, "words", ""},
	} {
		pane := sdk.Pane{Signals: signals(
			`{"hook_event_name":"PermissionRequest","tool_name":"` + c.tool + `","tool_input":` + c.input + `}`)}
		d := Read(pane.Signals).Asks().Last().Dialog()
		plan, err := Answer(sdk.AnswerRequest{Pane: pane, Answer: c.answer}, d)
		if d.Text != c.text || !reflect.DeepEqual(d.Choices, c.choices) || d.Hook != 1 ||
			(err != nil) != (c.reply == "") || !strings.Contains(string(plan.Reply), c.reply) || len(plan.Keys) > 0 {
			t.Errorf("%s: got %+v, and %s, %v", c.input, d, plan.Reply, err)
		}
	}
}
