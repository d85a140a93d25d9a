package web

import (
	"cmp"
	"net/http"
	"slices"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

func (s *Server) routeSessions(mux *http.ServeMux) {
	mux.Handle("GET /sessions", show(s, s.sessionsPage, "sessions"))
	mux.Handle("GET /sessions/{name}", show(s, s.screenPage, "screen"))
}

// sessionRow is a session, with its task if it has one.
type sessionRow struct {
	view.Session
	Task  task.ID
	Title string
}

// Standing is the state of its agent, or else the session's status.
func (r sessionRow) Standing() string {
	switch {
	case r.Drift == session.AgentExited:
		return "exited"
	case r.State == view.NoProcess:
		return string(r.Status)
	}
	return string(r.State)
}

// Icon is that of the task's status which is most like the session's.
func (r sessionRow) Icon() task.Status {
	return cmp.Or(map[sdk.State]task.Status{
		sdk.StateWorking: task.Working, sdk.StateIdle: task.Ready, sdk.StateBlocked: task.Paused,
		sdk.StateNeedsLogin: task.Paused, view.NoProcess: task.Cancelled,
	}[r.State], task.Waiting)
}

func (s *Server) sessionRow(r *http.Request, st launch.Standing) sessionRow {
	row := sessionRow{Session: view.OfStanding(st), Task: view.TaskOfSession(st.Session)}
	if row.Task != 0 {
		t, _ := s.Registry.Task(r.Context(), s.Workspace, row.Task) // it may have been cleaned away
		row.Title = t.Title
	}
	return row
}

// sessionsPage joins the records with the last look, so that a frozen multiplexer does not hold it up.
func (s *Server) sessionsPage(r *http.Request) (page[[]sessionRow], error) {
	sessions, err := s.Registry.UnfinishedSessions(r.Context(), s.Workspace)
	seen := s.pulse.lastSeen()
	rows := view.All(sessions, func(one session.Session) sessionRow {
		var st launch.Standing
		st.Look.State = sdk.StateUnknown
		if i := slices.IndexFunc(seen, func(st launch.Standing) bool { return st.Session.ID == one.ID }); i >= 0 {
			st = seen[i]
		}
		st.Session = one
		return s.sessionRow(r, st)
	})
	return page[[]sessionRow]{Title: "Sessions", Tab: sessionsTab, Data: rows}, err
}

type screenData struct {
	sessionRow
	Screen string
	Needs  []needCard
}

func (s *Server) screenPage(r *http.Request) (page[screenData], error) {
	one, err := s.Registry.SessionNamed(r.Context(), s.Workspace, session.Name(r.PathValue("name")))
	if err != nil {
		return page[screenData]{}, err
	}
	st := launch.Standing{Session: one}
	if one.Run.Pane.ID != "" {
		st.Look = s.Panes.Look(r.Context(), one)
		st.Drift = st.Look.Drift
	}
	d := screenData{sessionRow: s.sessionRow(r, st)}
	// What has taken over its pane is not the agent's, and may be the user's own shell.
	if st.Drift != session.AnotherProcess {
		d.Screen = text.Screen(st.Look.Screen)
	}
	d.Needs, err = s.needsOf(r.Context(), everyNeed)
	d.Needs = slices.DeleteFunc(d.Needs, func(n needCard) bool { return n.Session != one.Name })
	return page[screenData]{Title: string(one.Name), Tab: sessionsTab, Data: d, Restless: one.Run.Pane.ID != ""}, err
}
