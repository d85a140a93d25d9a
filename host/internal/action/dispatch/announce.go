package dispatch

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/mux/backend"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Announcement is what the user's notify command reads: an event, and the job that it is about.
type Announcement struct {
	job.Event
	Status    job.Status   `json:"status"`
	Label     job.Label    `json:"label"`
	Session   session.Name `json:"session"`
	Workspace string       `json:"workspace"`
	Title     string       `json:"title"`
}

const (
	announcedAtOnce = 20
	notifyWait      = 10 * time.Second
)

// Announce tells the person of the stalls, questions and endings that are waiting.
// Each is told at most once; the job's log is the record.
func (d *Dispatcher) Announce(ctx context.Context) error {
	// A server that fails is left out from then on, or a frozen one would hold up every notice.
	failed := map[session.Server]bool{{}: true}
	for ctx.Err() == nil {
		events, err := d.Registry.TakeNotices(ctx, announcedAtOnce)
		if len(events) == 0 {
			return err
		}
		for _, e := range events {
			j, s, err := d.load(ctx, e.JobID)
			if err != nil {
				return err
			}
			d.runNotify(ctx, j, e)
			if server := s.Run.Server; !failed[server] {
				body := strings.Join([]string{string(e.Kind), string(e.Data.Label), e.Detail}, " ")
				body = strings.TrimPrefix(text.Line(body, 160), string(job.Progress)+" ")
				failed[server] = backend.New(server).
					Notify(ctx, fmt.Sprintf("mam: %s, job %s", j.To, j.ID), body) != nil
			}
		}
	}
	return nil
}

func (d *Dispatcher) runNotify(ctx context.Context, j job.Job, e job.Event) {
	if j.Terms.Notify == "" {
		return
	}
	input, _ := json.Marshal(Announcement{e, j.Status, j.Label, j.To, j.Workspace, j.Title})
	output, err := proc.Command{
		Argv: proc.Shell(j.Terms.Notify), Folder: "/", Stdin: append(input, '\n'), Timeout: notifyWait,
		Environ: j.Terms.Origin.Environ(d.Environ), Conditions: j.Terms.Origin.Conditions,
	}.Run(ctx)
	if err != nil {
		d.Log.Warn("notify_command failed", "job", j.ID, "error", err, "output", text.Line(string(output), 300))
	}
}
