package cli

import (
	"context"
	"fmt"
	"io"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/host/internal/ui/view"
)

// loopRow is a line of a loop's story.
type loopRow struct {
	round                  int
	who, what, job, status string
	// took ticks, so it is left out of what tells one state from the next.
	took string
}

func loopRows(ctx context.Context, r *registry.Registry, l loop.Loop) []loopRow {
	var rows []loopRow
	for i, round := range l.Rounds {
		passedAfar := round.Validated && round.Worker != ""
		for _, s := range l.Steps {
			if s.Round == i+1 && s.Kind.Judges() && passedAfar {
				rows = append(rows, loopRow{round: i + 1, who: round.Worker, what: "check", status: "passed"})
				passedAfar = false
			}
			if s.Round == i+1 && (s.Job != "" || l.Status == loop.Running) {
				rows = append(rows, stepRow(ctx, r, s))
			}
		}
		switch present := i+1 == l.Round() && l.Status == loop.Running; {
		case round.Failure != "" && round.Worker != "" && !round.Validated:
			rows = append(rows, loopRow{round: i + 1, who: round.Worker, what: "check", status: round.Failure})
		case round.Failure != "":
			rows = append(rows, loopRow{round: i + 1, who: "mam", what: "check", status: round.Failure})
		case present && l.Phase == loop.Gating:
			status := "running " + text.Line(l.Gate.Command, 60)
			rows = append(rows, loopRow{round: i + 1, who: "mam", what: "check", status: status})
		}
	}
	return rows
}

func stepRow(ctx context.Context, r *registry.Registry, s loop.Step) loopRow {
	row := loopRow{round: s.Round, who: string(s.To), what: string(s.Kind), job: string(s.Job), status: "preparing"}
	j, err := r.Job(ctx, s.Job)
	if err == nil {
		// The step of a task's loop names only a role.
		row.who = string(j.To)
		row.took = view.Took(j)
		row.status = view.Standing(j)
	}
	switch {
	case s.Failure != "":
		row.status = "no result: " + s.Failure
	case s.Done && s.Kind.Judges() && s.Reading.Verdict == "":
		row.status = "no verdict"
	case s.Done && s.Kind.Judges():
		row.status = string(s.Reading.Verdict)
	case s.Done && s.Kind == loop.Fix && len(s.Reading.Rebuts) > 0:
		row.status = "done, with a rebuttal"
	case s.Done:
		row.status = "done"
	case j.Asking():
		row.status = fmt.Sprintf("mam job reply %s: %s", j.ID, text.Line(j.Dialogue.Question, 160))
	case j.Open() && j.Watch.Episode == stall.Blocked:
		row.status = fmt.Sprintf("mam attach %s: %s", j.To, j.Watch.Topic)
	case j.Status == job.Completed:
		row.status = "reported"
	}
	return row
}

func loopTable(w io.Writer, rows []loopRow) {
	cells := [][]string{{"ROUND", "SESSION", "STEP", "JOB", "TOOK", "RESULT"}}
	for _, r := range rows {
		cells = append(cells, []string{fmt.Sprint(r.round), r.who, r.what, r.job, r.took, r.status})
	}
	table(w, cells)
}
