package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
)

// Need is something that waits for a person.
type Need struct {
	need.Need
	// Answers are whole commands, one for each answer that it takes. Next says what to do, in words.
	Answers []string `json:"answers"`
	Next    string   `json:"next"`
}

// Exact is the need's detail, with all that a terminal would obey spelt out.
func (n Need) Exact() string { return text.EscapeJSON(strings.TrimRight(n.Detail, "\n")) }

// NeedsOf lists a workspace's needs: those of sessions, and then of jobs, loops, the run and tasks.
// mam returns the beginning of a command that acts on a workspace.
func NeedsOf(ctx context.Context, r *registry.Registry, workspace string, mam func(string) string) ([]Need, error) {
	records, err := r.Needs(ctx, workspace)
	if err != nil || len(records) == 0 {
		return []Need{}, err
	}
	sessions, err := r.UnfinishedSessions(ctx, workspace)
	errs := []error{err}
	slices.SortStableFunc(records, func(a, b need.Record) int {
		order := cmp.Or(cmp.Compare(a.Workspace, b.Workspace), cmp.Compare(rank(a), rank(b)))
		if a.Job != "" { // those of jobs stay oldest first
			return order
		}
		return cmp.Or(order, cmp.Compare(a.Session, b.Session), cmp.Compare(a.Task, b.Task))
	})
	return All(records, func(record need.Record) Need {
		here := slices.DeleteFunc(slices.Clone(sessions), func(s session.Session) bool {
			return s.Workspace != record.Workspace
		})
		n := Need{Need: record.Need, Answers: record.Answers(), Next: nextForNeed(record, mam(record.Workspace))}
		errs = append(errs, n.fillIn(ctx, r, here))
		return n
	}), errors.Join(errs...)
}

func rank(r need.Record) int {
	ofSession := r.Session != "" && r.Job == ""
	return slices.Index([]bool{ofSession, r.Job != "", r.Loop != "", r.Kind == need.Stranded, r.Task == 0, true}, true)
}

// fillIn adds what may have changed since the need was raised.
func (n *Need) fillIn(ctx context.Context, r *registry.Registry, sessions []session.Session) error {
	if n.Loop != "" {
		l, err := r.Loop(ctx, n.Loop)
		n.Detail, n.Next = UpToDate(n.Detail, sessions), n.Next+"\n"+NextForLoop(l)
		return err
	}
	i := slices.IndexFunc(sessions, func(s session.Session) bool { return s.Name == n.Session })
	if i < 0 {
		return nil
	}
	n.Task = TaskOfSession(sessions[i])
	head, err := r.Next(ctx, sessions[i].ID)
	if n.Job == "" && head.Status == job.Running {
		n.Job = head.ID
	}
	return err
}

func nextForNeed(r need.Record, mam string) string {
	lead := map[need.Kind]string{
		need.Dialog: "Answer with", need.Login: "Log in with", need.Lost: "Reopen it with",
		need.Unseen: "Find the cause with", need.Stalled: "See to it with", need.ForYou: "When done",
		need.Stranded: "Take it up again with",
	}[r.Kind]
	remedy := mam + " " + r.Remedy
	if r.Kind == need.ForYou {
		remedy = r.Aim()
	}
	if !r.Answerable() {
		return text.Clean(fmt.Sprintf("%s: %s", lead, remedy))
	}
	next := "Answer with: " + strings.Join(r.Commands(), "  or  ")
	if r.Evidence != "" {
		next = fmt.Sprintf("See it with: %s %s\n%s", mam, r.Evidence, next)
	}
	if r.Remedy != "" {
		next += "\nOr with: " + remedy
	}
	return text.Clean(next)
}
