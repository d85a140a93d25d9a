package web

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/ui/view"
)

const (
	// surveyEvery is how soon a page learns of what rings no bell, such as a dialog in a pane that has no job.
	surveyEvery = 3 * time.Second
	// pingEvery keeps a proxy from closing a quiet connection.
	pingEvery = 30 * time.Second
)

// pulse tells the open pages that something may have changed. Each then fetches itself again.
type pulse struct {
	// arrived receives when a page connects.
	arrived chan struct{}

	mu    sync.Mutex
	pages map[chan struct{}]bool
	// standings are the sessions as they were last seen.
	standings []launch.Standing
}

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (p *pulse) beat() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for c := range p.pages {
		nudge(c)
	}
}

func (p *pulse) join() (beats chan struct{}, leave func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	beats = make(chan struct{}, 1)
	p.pages[beats] = true
	nudge(p.arrived)
	return beats, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.pages, beats)
	}
}

func (p *pulse) watched() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.pages) > 0
}

func (p *pulse) lastSeen() []launch.Standing {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.standings
}

// live sends a page an empty message at each beat. A browser allows a site six streams, but hundreds of WebSockets.
func (s *Server) live(w http.ResponseWriter, r *http.Request) {
	beats, leave := s.pulse.join()
	defer leave()
	guarded := websocket.Upgrader{CheckOrigin: s.fromOwnPage}
	conn, err := guarded.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	go func() {
		_, _, _ = conn.NextReader() // a page says nothing, so this waits for its end
		hangUp()
	}()
	for err == nil {
		select {
		case <-beats:
			err = conn.WriteMessage(websocket.TextMessage, nil)
		case <-time.After(pingEvery):
			err = conn.WriteMessage(websocket.PingMessage, nil)
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) relay(ctx context.Context, bell <-chan struct{}) error {
	for {
		select {
		case <-bell:
			s.pulse.beat()
		case <-ctx.Done():
			return nil
		}
	}
}

// survey looks at the panes and processes for as long as a page is in sight, and beats if they have changed.
func (s *Server) survey(ctx context.Context) error {
	var last string
	for {
		var again <-chan time.Time
		if s.pulse.watched() {
			again = time.After(surveyEvery)
			if now := s.look(ctx); now != last {
				last = now
				s.pulse.beat()
			}
		}
		select {
		case <-again:
		case <-s.pulse.arrived:
		case <-ctx.Done():
			return nil
		}
	}
}

// look returns words that differ if a page would. An error is among them, and the page then meets it for itself.
func (s *Server) look(ctx context.Context) string {
	ensureErr := s.Supervisor.Ensure(ctx)
	_ = s.Backlog.Survey(ctx) // a change rings the bell, and a landing meets the error for itself
	standings, lookErr := s.Inbox.Survey(ctx, s.Workspace)
	needs, needsErr := s.Registry.Needs(ctx, s.Workspace)
	s.pulse.mu.Lock()
	defer s.pulse.mu.Unlock()
	s.pulse.standings = standings
	return fmt.Sprint(view.All(standings, view.OfStanding), needs, ensureErr, lookErr, needsErr)
}
