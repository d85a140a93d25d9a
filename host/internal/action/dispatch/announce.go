package dispatch

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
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
	// Text says it all in one line.
	Text string `json:"text"`
	// Need is set if the event tells of one. Answer is then the first of Answers, which are the commands for it.
	Need    need.Need `json:"need,omitzero"`
	Answer  string    `json:"answer,omitempty"`
	Answers []string  `json:"answers,omitempty"`
	// Run is set at the end of one.
	Run need.RunEnd `json:"run,omitzero"`
}

const notifyWait = 10 * time.Second

// Announcer tells the person, through their notify command and their multiplexer.
type Announcer struct {
	Registry *registry.Registry
	// Show puts a message before whoever is attached to a session's multiplexer.
	Show func(ctx context.Context, s session.Session, title, body string) error
	// Environ is what the notify command gets.
	Environ []string
	Log     hclog.Logger
}

// Announce tells the person of all that is waiting to be told. Each notice is taken just before its command starts,
// and that outlasts this process, so a kill repeats none and all but never loses one.
func (a Announcer) Announce(ctx context.Context) error {
	// A server that fails is left out from then on, or a frozen one would hold up every notice.
	failed := map[session.Server]bool{{}: true}
	for ctx.Err() == nil {
		n, taken, err := a.Registry.TakeNotice(ctx)
		if !taken {
			return err
		}
		a.runCommand(context.WithoutCancel(ctx), n)
		s, err := a.Registry.SessionNamed(ctx, n.Workspace, n.Session)
		if err == nil && !failed[s.Run.Server] {
			failed[s.Run.Server] = a.Show(ctx, s, titleOf(n), bodyOf(n.Event)) != nil
		}
	}
	return nil
}

func titleOf(n need.Notice) string {
	title := fmt.Sprintf("mam: %s", n.Session)
	if n.Event.JobID != "" {
		title += fmt.Sprintf(", job %s", n.Event.JobID)
	}
	if n.Need.ID != 0 {
		title += fmt.Sprintf(", need %s", n.Need.ID)
	}
	return title
}

func bodyOf(e job.Event) string {
	body := strings.Join([]string{string(e.Kind), string(e.Data.Label), e.Detail}, " ")
	return strings.TrimPrefix(text.Line(body, 160), string(job.Progress)+" ")
}

func (a Announcer) runCommand(ctx context.Context, n need.Notice) {
	if n.Command == "" {
		return
	}
	told := Announcement{
		Event: n.Event, Status: n.Ending.Status, Label: n.Ending.Label, Session: n.Session, Workspace: n.Workspace,
		Title: n.Title, Text: n.Text(), Need: n.Need.Need, Run: n.Run,
	}
	about := "job"
	switch {
	case n.Need.ID != 0:
		about, told.Answer, told.Answers = "need", n.Need.Answers()[0], n.Need.Answers()
	case n.Run.Outcome != "":
		about = "run"
	}
	input, _ := json.Marshal(told)
	command := proc.Command{
		Argv: proc.Shell(n.Command), Folder: "/", Stdin: append(input, '\n'), Timeout: notifyWait,
		Environ:    append(n.Origin.Environ(a.Environ), "MAM_NOTICE="+told.Text, "MAM_NOTICE_ABOUT="+about),
		Conditions: n.Origin.Conditions, Outlasts: true,
	}
	// A pipe would end a command that prints after this process has died.
	if nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		defer nowhere.Close()
		command.Stdout = nowhere
	}
	if output, err := command.Run(ctx); err != nil {
		said := text.Line(string(output), 300)
		a.Log.Warn("notify_command failed", "job", n.Event.JobID, "error", err, "output", said)
	}
}
