package herdr

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/mux"
)

// scripted serves these answers by method, for what no real server does on demand.
// It reads each request once, and hangs up on any other method.
func scripted(t *testing.T, answers map[string]string) *Herdr {
	dir, err := os.MkdirTemp("/tmp", "mux")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket := filepath.Join(dir, "s")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			buffer := make([]byte, 1<<16)
			n, _ := conn.Read(buffer)
			var request struct{ Method string }
			if json.Unmarshal(buffer[:n], &request) != nil || buffer[n-1] != '\n' {
				t.Errorf("the first read got %q, and herdr would nap before the next", buffer[:n])
			}
			_, _ = conn.Write([]byte(answers[request.Method]))
			conn.Close()
		}
	}()
	return New(mux.Server{Socket: socket})
}

var agent = mux.Pane{ID: "w1:p2", Terminal: "term_1", PID: 7}

func agentAnswers(status string) map[string]string {
	return map[string]string{
		"pane.get":          `{"result":{"pane":{"pane_id":"w1:p2","terminal_id":"term_1","agent":"coder","agent_status":"` + status + `"}}}`,
		"pane.process_info": `{"result":{"process_info":{"shell_pid":7}}}`,
		"pane.read":         `{"result":{"read":{"text":"Trust this folder?\r\n> Yes"}}}`,
		"pane.send_input":   `{"result":{"type":"ok"}}`,
	}
}

func TestNewerProtocolIsTakenAndOlderIsNamed(t *testing.T) {
	newer := scripted(t, map[string]string{"ping": `{"result":{"version":"0.9.3","protocol":22,"novel":[1]},"also":{}}`})
	if version, err := newer.Version(t.Context()); err != nil || version != "herdr 0.9.3 (protocol 22)" {
		t.Errorf("Version = %q, %v", version, err)
	}
	older := scripted(t, map[string]string{"ping": `{"result":{"version":"0.7.0","protocol":19}}`})
	_, openErr := older.Open(t.Context(), mux.Spec{Folder: "/", Argv: []string{"cat"}})
	for _, err := range []error{older.Start(t.Context(), nil), openErr} {
		if err == nil || !strings.Contains(err.Error(), "0.7.0") {
			t.Errorf("an old server gave %v", err)
		}
	}
}

// herdr calls a trust dialog idle, and a ready agent unknown for its first seconds.
func TestHerdrsOwnAgentStatusIsNeitherTrustedNorAwaited(t *testing.T) {
	for _, status := range []string{"idle", "done", "unknown", "blocked"} {
		h := scripted(t, agentAnswers(status))
		views, err := h.Look(t.Context(), []mux.Pane{agent})
		if err != nil || !slices.Equal(views, []mux.View{{Presence: mux.Present, Screen: "Trust this folder?\n> Yes"}}) {
			t.Errorf("%s: Look = %q, %v", status, views, err)
		}
		if err := h.Submit(t.Context(), agent, strings.Repeat("x", mux.MaxLine)); err != nil {
			t.Errorf("%s: Submit = %v", status, err)
		}
	}
}

func TestAgentThatHerdrResumedByItselfIsNotMams(t *testing.T) {
	resumed := `{"pane_id":"w1:p2","terminal_id":"term_2","agent":"coder","agent_status":"idle"}`
	answers := agentAnswers("idle")
	answers["pane.get"] = `{"result":{"pane":` + resumed + `}}`
	answers["pane.list"] = `{"result":{"panes":[` + resumed + `]}}`
	answers["pane.process_info"] = `{"result":{"process_info":{"shell_pid":8}}}`
	h := scripted(t, answers)
	if views, err := h.Look(t.Context(), []mux.Pane{agent}); err != nil || views[0].Presence != mux.Replaced {
		t.Errorf("Look = %q, %v", views, err)
	}
	if err := h.Submit(t.Context(), agent, "line"); !errors.Is(err, mux.ErrGone) {
		t.Errorf("Submit = %v", err)
	}
}

func TestLostAnswerDoesNotPromiseThatNothingWasTyped(t *testing.T) {
	answers := agentAnswers("idle")
	delete(answers, "pane.send_input")
	answers["pane.read"] = `{"result":{"re`
	h := scripted(t, answers)
	if err := h.Submit(t.Context(), agent, "line"); err == nil || errors.Is(err, mux.ErrUnreachable) || errors.Is(err, mux.ErrGone) {
		t.Errorf("Submit = %v", err)
	}
	if _, err := h.Look(t.Context(), []mux.Pane{agent}); !errors.Is(err, mux.ErrUnreachable) {
		t.Errorf("Look = %v", err)
	}
}

func TestPaneThatEndsDuringALookIsGone(t *testing.T) {
	answers := agentAnswers("idle")
	answers["pane.read"] = `{"error":{"code":"pane_not_found","message":"pane w1:p2 not found"}}`
	if views, err := scripted(t, answers).Look(t.Context(), []mux.Pane{agent}); err != nil || views[0] != (mux.View{Presence: mux.Gone}) {
		t.Errorf("Look = %q, %v", views, err)
	}
}

func TestServerIsAimedAtItsOwnSession(t *testing.T) {
	environ := []string{"HOME=/h", "HERDR_SOCKET_PATH=/other.sock"}
	for socket, want := range map[string][]string{
		"/h/.config/herdr/herdr.sock":               {"HOME=/h"},
		"/h/.config/herdr/sessions/work/herdr.sock": {"HOME=/h", "HERDR_SESSION=work"},
		"/run/own.sock":                             {"HOME=/h", "HERDR_SOCKET_PATH=/run/own.sock"},
	} {
		if got := New(mux.Server{Socket: socket}).aim(environ); !slices.Equal(got, want) {
			t.Errorf("for %s got %q, want %q", socket, got, want)
		}
	}
}
