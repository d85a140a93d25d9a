package launch_test

import (
	"maps"
	"path/filepath"
	"testing"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/test/rig/sim"
)

func lookAtAll(w *sim.World) []launch.Standing {
	w.T.Helper()
	standings, err := w.Sessions.LookAtAll(w.T.Context(), w.Workspace)
	w.Must(err)
	return standings
}

func TestALookNamesEachDriftAndOnlyAReconcileRecordsIt(t *testing.T) {
	type record struct {
		drift  session.Drift
		status session.Status
		reason session.Drift
	}
	want := map[session.Name]record{
		"healthy":  {"", session.Running, ""},
		"unseen":   {"", session.Running, ""},
		"killed":   {session.AgentExited, session.Exited, session.AgentExited},
		"owned":    {session.AgentExited, session.Stopping, ""},
		"paneless": {session.PaneGone, session.Exited, session.PaneGone},
		"cleared":  {session.ConversationChanged, session.Running, ""},
		"deleted":  {session.ConversationMissing, session.Running, session.ConversationMissing},
		"moved":    {session.FolderMissing, session.Running, session.FolderMissing},
	}
	sim.Run(t, func(t *testing.T, w *sim.World) {
		agents := map[session.Name]*sim.Agent{}
		for name := range want {
			agents[name] = w.Start(name, sim.Obeys)
			hold(agents[name], "first")
			pin(w, name)
		}
		for _, name := range []session.Name{"unseen", "killed", "owned", "paneless"} {
			agents[name].Die()
		}
		agents["unseen"].Set(func(s *sim.State) { s.Err = errNoAnswer })
		owner := w.Session("healthy").Run.Agent
		rewrite(w, "owned", func(s *session.Session) { s.Status, s.Owner = session.Stopping, owner })
		rewrite(w, "paneless", func(s *session.Session) { s.Run.Pane = session.Pane{} })
		hold(agents["cleared"], "second")
		agents["deleted"].Set(func(s *sim.State) { s.Conversation.Stored = false })
		rewrite(w, "moved", func(s *session.Session) { s.Spec.Folder = filepath.Join(w.Workspace, "gone") })

		standings := lookAtAll(w)
		if w.Session("killed").Status != session.Running || w.Session("cleared").Conversation().ID != "first" {
			t.Error("the look was recorded")
		}
		w.Must(w.Sessions.Reconcile(t.Context(), standings))
		got := map[session.Name]record{}
		for _, st := range standings {
			s := w.Session(st.Session.Name)
			got[s.Name] = record{st.Drift, s.Status, session.Drift(s.Reason)}
		}
		if !maps.Equal(got, want) || w.Session("cleared").Conversation().ID != "second" {
			t.Errorf("got  %v\nwant %v\nwith %+v", got, want, w.Session("cleared").Conversations)
		}
	})
}

func TestAReconcileLeavesASessionThatWasResumedSinceTheLook(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		w.Start("a", sim.Obeys).Die()
		if !launch.Lost(w.Session("a")) {
			t.Error("a session whose agent has died is not lost")
		}
		standings := lookAtAll(w)
		w.Restart("a", sim.Obeys)
		w.Must(w.Sessions.Reconcile(t.Context(), standings))
		if s := w.Session("a"); s.Status != session.Running || launch.Lost(s) {
			t.Errorf("got %+v", s)
		}
	})
}
