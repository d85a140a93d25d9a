package need

import (
	"fmt"
	"strings"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/sdk"
)

// OfJob is a job's question, its need on a worker, the stall that a person has to clear away, or the job itself if it
// is the person's.
func OfJob(j job.Job) Set {
	set := Set{Workspace: j.Workspace, Source: Source("job " + j.ID)}
	r := Record{Need: Need{Subject: Subject{Session: j.To, Job: j.ID}}}
	switch {
	case j.Asking():
		r.Kind, r.Detail, r.TakesText = Question, j.Dialogue.Question, true
		r.Key, r.Remedy = fmt.Sprint(j.Dialogue.Replies, r.Detail), fmt.Sprintf("job reply %s %q", j.ID, blank)
	case j.Open() && j.Remote.Afar.Need.ID != 0:
		far := j.Remote.Afar.Need
		r.Kind, r.Detail, r.TakesText, r.Answering = Dialog, far.Detail, far.TakesText, j.Remote.Answering()
		if Kind(far.Kind) == Stalled {
			r.Kind = Stalled
		}
		r.Choices = strings.FieldsFunc(far.Choices, func(c rune) bool { return c == '\n' })
		r.Key = fmt.Sprint(far.ID)
		if !r.Answerable() {
			r.Remedy = "job logs " + string(j.ID)
		}
	// A run replaces an agent that is stuck, but leaves a person's draft alone.
	case j.Stalled() != "" && (!j.OfTask || j.Watch.Episode == stall.Draft):
		r.Kind, r.Detail, r.Key, r.Remedy = Stalled, j.Stalled(), string(j.Watch.Episode), "attach "+string(j.To)
	case j.Route.Traits().ByHand && j.Stage() == job.Working:
		r.Kind, r.Detail = ForYou, j.Title
		r.Remedy = fmt.Sprintf("report %s completed --detail %q", text.Quote(j.Mailbox()), blank)
	default:
		return set
	}
	set.add(r)
	return set
}

// Afar returns a need of a step's agent as the step's origin is told it.
func (r Record) Afar(worker string) job.FarNeed {
	far := job.FarNeed{
		ID: int(r.ID), Kind: string(r.Kind), Detail: r.Detail, Choices: strings.Join(r.Choices, "\n"),
		TakesText: r.TakesText,
	}
	if !r.Answerable() {
		far.Detail += fmt.Sprintf("\nThis takes no answer from afar. On the machine of %s, type: %s", worker, r.Aim())
	}
	return far
}

// OfLoop is the pause of a loop that is no task's.
func OfLoop(l loop.Loop) Set {
	set := Set{Workspace: l.Workspace, Source: Source("loop " + l.ID)}
	if l.Status != loop.Paused || l.Task != "" {
		return set
	}
	r := Record{Need: Need{Kind: Paused, Subject: Subject{Loop: l.ID}, Detail: l.Reason}, Key: string(l.Phase)}
	r.TakesText = l.Phase == loop.AwaitingRuling
	if !r.TakesText {
		r.Choices = []string{Resume, Cancel}
	}
	set.add(r)
	return set
}

// OfTask is a task's pause or its failure. rounds is its loop, which matters only to a pause.
func OfTask(t task.Task, rounds loop.Loop) Set {
	set := Set{Workspace: t.Workspace, Source: Source("task " + t.ID.String())}
	r := Record{Need: Need{Kind: Paused, Subject: Subject{Task: t.ID}, Detail: t.Detail}}
	id := t.ID.String()
	r.Key, r.Remedy, r.Evidence = string(t.Loop)+t.Protected, "task release "+id, "task show "+id
	switch {
	case t.Status == task.Failed:
		r.Kind, r.Choices, r.Remedy = Failed, []string{Retry, Cancel}, "task retry "+id
	case t.Status != task.Paused:
		return set
	case t.Protected != "":
		r.Choices, r.Evidence = []string{sdk.Allow, sdk.Deny}, "task diff "+id
	case rounds.Phase == loop.AwaitingRuling:
		r.TakesText, r.Remedy = true, fmt.Sprintf("%s --ruling %q", r.Remedy, blank)
	default:
		r.Choices = []string{Release, Retry, Cancel}
	}
	set.add(r)
	return set
}
