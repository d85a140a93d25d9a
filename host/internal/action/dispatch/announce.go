package dispatch

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Announcement is what the user's notify command reads: an event, and the job that it is about, if any.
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

// Announcer tells the person, through their notify command and their multiplexer.
type Announcer struct {
	Registry *registry.Registry
	// Show puts a message before whoever is attached to a session's multiplexer.
	Show func(ctx context.Context, s session.Session, title, body string) error
	// Environ is what the notify command gets.
	Environ []string
	Log     hclog.Logger
}

// Announce tells the person of the stalls, questions and endings that are waiting.
// Each is told at most once; the log is the record.
func (a Announcer) Announce(ctx context.Context) error {
	// A server that fails is left out from then on, or a frozen one would hold up every notice.
	failed := map[session.Server]bool{{}: true}
	for ctx.Err() == nil {
		notices, err := a.Registry.TakeNotices(ctx, announcedAtOnce)
		if len(notices) == 0 {
			return err
		}
		for _, n := range notices {
			a.runCommand(ctx, n)
			s, err := a.Registry.SessionNamed(ctx, n.Workspace, n.Session)
			if err == nil && !failed[s.Run.Server] {
				failed[s.Run.Server] = a.Show(ctx, s, titleOf(n), bodyOf(n.Event)) != nil
			}
		}
	}
	return nil
}

func titleOf(n job.Notice) string {
	if n.Event.JobID == "" {
		return fmt.Sprintf("mam: %s", n.Session)
	}
	return fmt.Sprintf("mam: %s, job %s", n.Session, n.Event.JobID)
}

func bodyOf(e job.Event) string {
	body := strings.Join([]string{string(e.Kind), string(e.Data.Label), e.Detail}, " ")
	return strings.TrimPrefix(text.Line(body, 160), string(job.Progress)+" ")
}

func (a Announcer) runCommand(ctx context.Context, n job.Notice) {
	if n.Command == "" {
		return
	}
	input, _ := json.Marshal(Announcement{n.Event, n.Ending.Status, n.Ending.Label, n.Session, n.Workspace, n.Title})
	output, err := proc.Command{
		Argv: proc.Shell(n.Command), Folder: "/", Stdin: append(input, '\n'), Timeout: notifyWait,
		Environ: n.Origin.Environ(a.Environ), Conditions: n.Origin.Conditions,
	}.Run(ctx)
	if err != nil {
		said := text.Line(string(output), 300)
		a.Log.Warn("notify_command failed", "job", n.Event.JobID, "error", err, "output", said)
	}
}
