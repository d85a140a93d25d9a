package herdr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"

	"mam.local/mam/host/internal/edge/mux"
)

const (
	oldestProtocol = 20
	answerTimeout  = 4 * time.Second
	napSuspicion   = 15 * time.Millisecond
	maxAnswer      = 64 << 20
)

// errServerLeft says that the server hung up during a call, which may have taken effect.
var errServerLeft = errors.New("the server hung up")

// params holds the fields of every request that mam makes.
type params struct {
	PaneID       string            `json:"pane_id,omitempty"`
	WorkspaceID  string            `json:"workspace_id,omitempty"`
	TabID        string            `json:"tab_id,omitempty"`
	TabLabel     string            `json:"tab_label,omitempty"`
	Label        string            `json:"label,omitempty"`
	Cwd          string            `json:"cwd,omitempty"`
	Focus        *bool             `json:"focus,omitempty"`
	Root         *layoutPane       `json:"root,omitempty"`
	Source       string            `json:"source,omitempty"`
	Format       string            `json:"format,omitempty"`
	DisplayAgent string            `json:"display_agent,omitempty"`
	Tokens       map[string]string `json:"tokens,omitempty"`
	Text         string            `json:"text,omitempty"`
	Keys         []string          `json:"keys,omitempty"`
	Title        string            `json:"title,omitempty"`
	Body         string            `json:"body,omitempty"`
}

type layoutPane struct {
	Type    string   `json:"type"`
	Command []string `json:"command"`
	Cwd     string   `json:"cwd"`
	Label   string   `json:"label,omitempty"`
}

// result holds the fields of every answer that mam reads.
type result struct {
	Version    string     `json:"version"`
	Protocol   int        `json:"protocol"`
	Pane       paneInfo   `json:"pane"`
	Panes      []paneInfo `json:"panes"`
	RootPane   paneInfo   `json:"root_pane"`
	Workspaces []struct {
		ID     string            `json:"workspace_id"`
		Tokens map[string]string `json:"tokens"`
	} `json:"workspaces"`
	Layout struct {
		Root paneInfo `json:"root"`
	} `json:"layout"`
	Process struct {
		PID int `json:"shell_pid"`
	} `json:"process_info"`
	Read struct {
		Text string `json:"text"`
	} `json:"read"`
}

type paneInfo struct {
	ID        string `json:"pane_id"`
	Terminal  string `json:"terminal_id"`
	Workspace string `json:"workspace_id"`
	Tab       string `json:"tab_id"`
	Title     string `json:"terminal_title"`
	Focused   bool   `json:"focused"`
	Status    string `json:"agent_status"`
}

// refusal is an error that the server answered with.
type refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return r.Message + " (" + r.Code + ")" }

func (r *refusal) Is(target error) bool { return target == mux.ErrGone && r.Code == "pane_not_found" }

func refusedWith(err error, code string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.Code == code
}

// ask makes a call that changes nothing, so that a server that hangs up is merely unreachable.
func (h *Herdr) ask(ctx context.Context, method string, p params) (result, error) {
	r, err := h.call(ctx, method, p)
	if errors.Is(err, errServerLeft) {
		err = fmt.Errorf("%w: %w", mux.ErrUnreachable, err)
	}
	return r, err
}

// askPane is ask for a question about one pane, which takes under a millisecond.
// A few in a hundred still meet the server's nap, and asking again beats waiting it out.
func (h *Herdr) askPane(ctx context.Context, method string, p params) (result, error) {
	hasty, cancel := context.WithTimeout(ctx, napSuspicion)
	defer cancel()
	if r, err := h.ask(hasty, method, p); !errors.Is(err, context.DeadlineExceeded) {
		return r, err
	}
	return h.ask(ctx, method, p)
}

func (h *Herdr) call(ctx context.Context, method string, p params) (result, error) {
	bounded, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	r, err := h.exchange(bounded, method, p)
	switch {
	case err == nil:
		return r, nil
	case ctx.Err() != nil:
		err = ctx.Err()
	// EAGAIN is the full backlog of a server that accepts nobody.
	case bounded.Err() != nil || errors.Is(err, syscall.EAGAIN):
		err = mux.ErrNoAnswer
	}
	return result{}, fmt.Errorf("herdr at %s: %s: %w", h.server.Socket, method, err)
}

// exchange sends one request on a connection of its own, as the protocol demands.
func (h *Herdr) exchange(ctx context.Context, method string, p params) (result, error) {
	// The server naps for 100 ms if the request is not there at its first read,
	// so nothing slow may come between connecting and one whole write.
	request, err := json.Marshal(struct {
		ID     string `json:"id"`
		Method string `json:"method"`
		Params params `json:"params"`
	}{"mam", method, p})
	if err != nil {
		return result{}, err
	}
	request = append(request, '\n')
	conn, err := new(net.Dialer).DialContext(ctx, "unix", h.server.Socket)
	if err != nil {
		return result{}, fmt.Errorf("%w: %w", mux.ErrUnreachable, err)
	}
	defer conn.Close()
	// A connection ends with its server, so from here on no later one can get the request.
	if h.replaced != nil && h.replaced() {
		return result{}, fmt.Errorf("%w: the server was restarted", mux.ErrUnreachable)
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := conn.Write(request); err != nil {
		return result{}, fmt.Errorf("%w: %w", errServerLeft, err)
	}

	var answer struct {
		Result *result  `json:"result"`
		Error  *refusal `json:"error"`
	}
	err = json.NewDecoder(io.LimitReader(conn, maxAnswer)).Decode(&answer)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET):
		return result{}, errServerLeft
	case err != nil:
		return result{}, fmt.Errorf("read the answer: %w", err)
	case answer.Error != nil:
		return result{}, answer.Error
	case answer.Result == nil:
		return result{}, errors.New("the answer has no result; check that this is herdr's API socket")
	}
	return *answer.Result, nil
}
