// Package launch carries a session through its life: it creates it, stops it, resumes it,
// and compares its record with the world. The rules are package session's.
package launch

import (
	"cmp"
	"context"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/backend"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Launcher acts on sessions for one caller.
type Launcher struct {
	Registry *registry.Registry
	Panes    Panes
	Plugins  *adapter.Pool
	// Abandon ends the jobs of a session that is being stopped, and returns them.
	Abandon func(context.Context, session.Session) ([]job.Job, error)
	Config  config.Config
	Log     hclog.Logger
	// Mam is this program.
	Mam string
	// Caller is the caller's whole environment, which an agent inherits.
	Caller []string
}

// Panes is what a launcher needs of [pane.Console].
type Panes interface {
	Look(ctx context.Context, s session.Session) session.Look
	LookAtAll(ctx context.Context, sessions []session.Session) ([]session.Look, []pane.Finding)
	Label(ctx context.Context, s session.Session)
	Usage(ctx context.Context, s session.Session) (sdk.Usage, error)

	Interrupt(ctx context.Context, s session.Session, last session.Look) error
	ClearOwnLine(ctx context.Context, s session.Session, last session.Look) error
	Strike(
		ctx context.Context, s session.Session, last session.Look, keys []sdk.Stroke, fits func(session.Look) bool,
	) error

	Adapter(ctx context.Context, s session.Session) (*adapter.Agent, error)
	Discover(ctx context.Context, sessions []session.Session) []pane.Finding
	Record(ctx context.Context, s session.Session, found sdk.Discovery) (session.Session, error)
	Pin(ctx context.Context, s session.Session) (session.Session, error)
	Free(ctx context.Context, agent *adapter.Agent, id sdk.ConversationID, besides session.ID) error
}

// ChooseServer returns the multiplexer that the settings name.
// If they leave it open, usual is taken, or else whichever is there.
func ChooseServer(cfg config.Config, usual mux.Kind, environ []string) (mux.Server, error) {
	sockets := map[mux.Kind]string{mux.Tmux: cfg.TmuxSocket, mux.Herdr: cfg.HerdrSocket}
	return backend.Choose(cmp.Or(mux.Kind(cfg.Mux), usual), sockets, environ)
}
