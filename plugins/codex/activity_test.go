package codex

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mam.local/mam/sdk"
)

func (s *scene) observeView(pane sdk.Pane, view string) sdk.Observation {
	pane.Screen, pane.Pointers = recordedView(s.t, view), []string{"Job 0a1b2c3d from mam"}
	return must(Adapter{}.Observe(s.t.Context(), s.home, []sdk.Pane{pane}))[0]
}

func TestAFailureCountsAsADenialOnlyInASandbox(t *testing.T) {
	s := newScene(t)
	const sandbox = "probably by its sandbox: "
	wants := map[string][][2]string{
		"workspace-write": {
			{"exec_command touch /home/dev/outside/a", sandbox + "touch: cannot"},
			{"exec_command git commit", sandbox + "fatal: Unable to create"},
			{"apply_patch /home/dev/outside/b", "patch rejected: writing outside"},
			{"exec_command curl --version", "rejected: no curl here"},
			{"exec_command python3", sandbox + "PermissionError"},
			{"exec_command touch x", "approval policy is Never"},
		},
		"danger-full-access": {
			{"apply_patch", "patch rejected"}, {"exec_command curl", "rejected"}, {"exec_command touch x", "approval"},
		},
	}
	for policy, want := range wants {
		pane := s.pane()
		pane.Conversation = s.id(len(policy))
		context := fmt.Sprintf(`{"type":"turn_context","payload":{"sandbox_policy":{"type":%q}}}`+"\n", policy)
		s.thread(pane.Conversation, "", context, string(must(os.ReadFile("testdata/denials.jsonl"))))
		got := s.observeView(pane, "no-colour").Denials
		if len(got) != len(want) {
			t.Fatalf("%s: got %+v", policy, got)
		}
		for i, d := range got {
			if !strings.HasPrefix(d.What, want[i][0]) || !strings.HasPrefix(d.Reason, want[i][1]) {
				t.Errorf("%s: got %+v, want %q", policy, d, want[i])
			}
		}
	}
}

func TestTheHaltLeadsThroughEachSubagentThatIsAtWork(t *testing.T) {
	s := newScene(t)
	pane := s.pane()
	pane.Conversation = s.id(1)
	s.thread(pane.Conversation, "", s.exchange(3, "go", "waiting"))
	child := s.thread(s.id(2), pane.Conversation, s.event(2, `"type":"task_started"`))
	steps := map[string]sdk.Key{
		"subagent-main": sdk.KeyAltRight, "subagent-working": sdk.KeyEscape, "subagent-idle": sdk.KeyAltRight,
	}
	for view, want := range steps {
		if got := s.observeView(pane, view).Halt.Key; got != want {
			t.Errorf("%s: got %q, want %q", view, got, want)
		}
	}
	s.write(child, string(must(os.ReadFile(child)))+s.event(4, `"type":"turn_aborted"`))
	if got := s.observeView(pane, "subagent-main").Halt.Key; got != "" {
		t.Errorf("with no sub-agent at work: %q", got)
	}
}
