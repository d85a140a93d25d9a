package herdr

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/sdk"
)

// scripted serves these answers by method, for what no real server does on demand.
// It reads each request once, and hangs up on any other method.
func scripted(t *testing.T, answers map[string]string) *Herdr {
	socket := scratchSocket(t)
	listen(t, socket, func(method string) string { return answers[method] })
	return New(mux.Server{Socket: socket})
}

func scratchSocket(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "mux")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

// listen takes the socket from any earlier server, as herdr does when it starts.
func listen(t *testing.T, socket string, answer func(method string) string) {
	os.Remove(socket)
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Error(err)
		return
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
			if n == 0 {
				conn.Close()
				continue
			}
			if json.Unmarshal(buffer[:n], &request) != nil || buffer[n-1] != '\n' {
				t.Errorf("the first read got %q, and herdr would nap before the next", buffer[:n])
			}
			_, _ = conn.Write([]byte(answer(request.Method)))
			conn.Close()
		}
	}()
}

var agent = mux.Pane{ID: "w1:p2", Terminal: "term_1", PID: 7}

func agentAnswers(status string) map[string]string {
	pane := `{"pane_id":"w1:p2","terminal_id":"term_1","agent":"coder","agent_status":"` + status + `"}`
	return map[string]string{
		"pane.get":          `{"result":{"pane":` + pane + `}}`,
		"pane.process_info": `{"result":{"process_info":{"shell_pid":7}}}`,
		"pane.read":         `{"result":{"read":{"text":"Trust this folder?\r\n> Yes"}}}`,
		"pane.send_input":   `{"result":{"type":"ok"}}`,
	}
}

func TestNewerProtocolIsTakenAndOlderIsNamed(t *testing.T) {
	newer := scripted(t, map[string]string{
		"ping": `{"result":{"version":"0.9.3","protocol":22,"novel":[1]},"also":{}}`,
	})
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
		if err != nil ||
			!slices.Equal(views, []mux.View{{Presence: mux.Present, Screen: "Trust this folder?\n> Yes"}}) {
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

// After a restart the same ids name shells, and a caller may be suspended for that long between any two calls.
func TestIDFromOneServerIsNeverUsedOnTheNext(t *testing.T) {
	answers := agentAnswers("idle")
	answers["ping"] = `{"result":{"protocol":20}}`
	answers["workspace.list"], answers["workspace.report_metadata"] = `{"result":{}}`, `{"result":{}}`
	answers["workspace.create"] = `{"result":{"root_pane":{"pane_id":"w1:p1","workspace_id":"w1","tab_id":"w1:t1"}}}`
	answers["layout.apply"] = `{"result":{"layout":{"root":{"pane_id":"w1:p2"}}}}`
	ctx := t.Context()
	look := func(h *Herdr) error { _, err := h.Look(ctx, []mux.Pane{agent}); return err }
	open := func(h *Herdr) error { _, err := h.Open(ctx, mux.Spec{Folder: "/", Argv: []string{"cat"}}); return err }
	find := func(h *Herdr) error { _, err := h.Find(ctx, agent.ID); return err }
	for _, c := range []struct {
		name, restartAfter string
		do                 func(*Herdr) error
	}{
		{"Submit", "pane.process_info", func(h *Herdr) error { return h.Submit(ctx, agent, "line") }},
		{"Press", "pane.process_info", func(h *Herdr) error { return h.Press(ctx, agent, sdk.KeyCtrlD) }},
		{"Close", "pane.process_info", func(h *Herdr) error { return h.Close(ctx, agent) }},
		{"Label", "pane.process_info", func(h *Herdr) error { return h.Label(ctx, agent, mux.Label{}) }},
		{"Look", "pane.get", look},
		{"Find", "pane.get", find},
		{"Open", "workspace.create", open},
		{"Open", "workspace.report_metadata", open},
		{"Open", "layout.apply", open},
	} {
		t.Run(c.name+" after "+c.restartAfter, func(t *testing.T) {
			socket := scratchSocket(t)
			listen(t, socket, func(method string) string {
				if method == c.restartAfter {
					listen(t, socket, func(method string) string {
						t.Errorf("the next server got %s", method)
						return answers[method]
					})
				}
				return answers[method]
			})
			err := c.do(New(mux.Server{Socket: socket}))
			// Only a pane that was opened forbids the promise that nothing was done.
			if err == nil || errors.Is(err, mux.ErrUnreachable) == (c.restartAfter == "layout.apply") ||
				strings.Contains(err.Error(), "cat ended") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestSocketWithItsForerunnersInodeIsAnotherServer(t *testing.T) {
	socket, answers := scratchSocket(t), agentAnswers("idle")
	listen(t, socket, func(method string) string {
		switch method {
		case "pane.process_info":
			// No file system reuses an inode on demand, so this one only gets a later time.
			if err := os.Chtimes(socket, time.Time{}, time.Now().Add(time.Second)); err != nil {
				t.Error(err)
			}
		case "pane.send_input":
			t.Error("the line was typed")
		}
		return answers[method]
	})
	if err := New(mux.Server{Socket: socket}).Submit(t.Context(), agent, "line"); !errors.Is(err, mux.ErrUnreachable) {
		t.Errorf("Submit = %v", err)
	}
}

func TestLostAnswerDoesNotPromiseThatNothingWasTyped(t *testing.T) {
	answers := agentAnswers("idle")
	delete(answers, "pane.send_input")
	answers["pane.read"] = `{"result":{"re`
	h := scripted(t, answers)
	if err := h.Submit(t.Context(), agent, "line"); err == nil || errors.Is(err, mux.ErrUnreachable) ||
		errors.Is(err, mux.ErrGone) {
		t.Errorf("Submit = %v", err)
	}
	if _, err := h.Look(t.Context(), []mux.Pane{agent}); !errors.Is(err, mux.ErrUnreachable) {
		t.Errorf("Look = %v", err)
	}
}

func TestPaneThatEndsDuringALookIsGone(t *testing.T) {
	answers := agentAnswers("idle")
	answers["pane.read"] = `{"error":{"code":"pane_not_found","message":"pane w1:p2 not found"}}`
	if views, err := scripted(t, answers).Look(t.Context(), []mux.Pane{agent}); err != nil ||
		views[0] != (mux.View{Presence: mux.Gone}) {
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

func TestTheFocusedPaneIsViewedAndItsStatusIsItsStamp(t *testing.T) {
	for _, focused := range []bool{false, true} {
		const answer = `{"result":{"pane":{"terminal_id":"term_1","agent_status":"done","focused":%t}}}`
		h := scripted(t, map[string]string{"pane.get": fmt.Sprintf(answer, focused)})
		viewed, viewErr := h.Viewed(t.Context(), []mux.Pane{agent})
		stamps, stampErr := h.Stamps(t.Context(), []mux.Pane{agent})
		if !slices.Equal(viewed, []bool{focused}) || !slices.Equal(stamps, []mux.Stamp{"done"}) {
			t.Errorf("focused %t: viewed %v, %v; stamps %v, %v", focused, viewed, viewErr, stamps, stampErr)
		}
	}
}
