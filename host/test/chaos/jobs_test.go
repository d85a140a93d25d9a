//go:build chaos

package chaos

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
)

const (
	submittersAtOnce = 16
	// hung is far beyond what a job's clocks and those of the jobs before it allow.
	hung = 3 * time.Minute
)

// jobs is the workload of plain jobs, each submitted and then waited for.
type jobs struct {
	*arena
	tasks []*errand
	// receipts holds a file for each ending that an agent reported, with what `mam report` said.
	receipts string
}

// errand is a job to submit, and then what its submitter was told.
type errand struct {
	kind, prompt string
	flags        []string
	// cancelAfter is zero for a job that is left alone.
	cancelAfter time.Duration
	// reports are those that leave a receipt.
	reports []report
	// cannotComplete is set when no course of events makes the job a success.
	cannotComplete bool

	id      job.ID
	outcome view.Job
}

// report is an ending, with a detail that no other has.
type report struct {
	kind   job.Kind
	detail string
}

func newJobs(a *arena, count int) *jobs {
	load := &jobs{arena: a, receipts: a.Mkdir(a.Dir, "receipts")}
	dice := a.dice("jobs")
	for n := range count {
		load.tasks = append(load.tasks, load.draw(n, dice))
	}
	return load
}

func (l *jobs) draw(n int, dice *rand.Rand) *errand {
	t := &errand{flags: []string{"--timeout", "8", "--idle-timeout", "3", "--queue-timeout", "10"}}
	// end has the agent report these endings at the same moment.
	end := func(kinds ...job.Kind) string {
		line := "@sh "
		for _, kind := range kinds {
			r := report{kind, fmt.Sprintf("task-%d-%s", n, kind)}
			t.reports = append(t.reports, r)
			line += fmt.Sprintf(`{ "$REPORT_MAM" report "$REPORT_BOX" %s --detail %s; echo "exit $?"; } >>%s 2>&1 & `,
				kind, r.detail, text.Quote(filepath.Join(l.receipts, r.detail)))
		}
		return line + "wait\n@quit"
	}
	sleep := func(most time.Duration) string { return fmt.Sprintf("@sleep %s\n", upTo(dice, most)) }
	with := func(flags ...string) { t.flags = append(t.flags, flags...) }
	switch roll := dice.IntN(100); {
	case roll < 20:
		t.kind, t.prompt = "plain", "@say done"
	case roll < 45:
		t.kind, t.prompt = "instant", end(job.Done)
	case roll < 60:
		t.kind, t.prompt = "sleeping", sleep(time.Second)+"@progress half way\n"+end(job.Done)
	case roll < 70:
		t.kind, t.prompt = "validated", end(job.Done)
		with("--validate", "sleep 0.2")
	case roll < 73:
		t.kind, t.prompt, t.cannotComplete = "invalid", end(job.Done), true
		with("--validate", "false")
	case roll < 78:
		t.kind, t.prompt, t.cannotComplete = "failing", end(job.Failed), true
	case roll < 83:
		t.kind, t.prompt = "reporting twice", end(job.Done, job.Failed)
	case roll < 88:
		t.kind, t.prompt = "racing its budget", "@sleep 700ms\n"+sleep(600*time.Millisecond)+end(job.Done)
		with("--timeout", "1")
	case roll < 93:
		t.kind = "racing a cancel"
		t.prompt = sleep(time.Second) + end(job.Done)
		t.cancelAfter = 1 + upTo(dice, 2*time.Second)
	case roll < 95:
		t.kind = "cancelled"
		t.prompt = "@sleep 5s\n@quit"
		t.cancelAfter = 1 + upTo(dice, 2*time.Second)
		t.cannotComplete = true
	case roll < 97:
		t.kind, t.prompt, t.cannotComplete = "ignored", "@ignore", true
		with("--timeout", "2", "--idle-timeout", "1")
	case roll < 99:
		t.kind, t.prompt, t.cannotComplete = "quitting", "@quit", true
		with("--timeout", "1")
	default:
		t.kind, t.prompt, t.cannotComplete = "dying", "@exit 3", true
	}
	return t
}

func (l *jobs) run() {
	var next atomic.Int64
	var wg sync.WaitGroup
	for submitter := range submittersAtOnce {
		dice := l.dice(fmt.Sprint("submitter ", submitter))
		wg.Go(func() {
			for n := int(next.Add(1)); n <= len(l.tasks) && !l.T.Failed(); n = int(next.Add(1)) {
				if t := l.tasks[n-1]; l.submit(t, dice) {
					l.step()
					l.follow(t)
				}
			}
		})
	}
	wg.Wait()
}

// submit tries until it is given an id.
// A submitter that was killed may have registered its job, so each try has its own receipts.
func (l *jobs) submit(t *errand, dice *rand.Rand) bool {
	for try, began := 0, time.Now(); time.Since(began) < hung; try++ {
		s := l.seats[dice.IntN(len(l.seats))]
		suffix := fmt.Sprintf("try-%d-task-", try)
		r := l.Run(slices.Concat([]string{
			"job", "submit", "--to", s.name, "--prompt", strings.ReplaceAll(t.prompt, "task-", suffix),
		}, t.flags)...)
		if id, err := job.ParseID(r.Stdout); err == nil {
			t.id = id
			for i := range t.reports {
				t.reports[i].detail = strings.Replace(t.reports[i].detail, "task-", suffix, 1)
			}
			return true
		}
		l.noteFailure("submit", r)
		if r.Code != killed {
			offer(s.dead)
			pause(l.T.Context(), 200*time.Millisecond)
		}
	}
	l.T.Errorf("no session took a job for %s", hung)
	return false
}

func (l *jobs) follow(t *errand) {
	if t.cancelAfter > 0 {
		pause(l.T.Context(), t.cancelAfter)
		if r := l.Run("job", "cancel", string(t.id)); r.Code != 0 {
			l.noteFailure("cancel", r)
		}
	}
	for began := time.Now(); time.Since(began) < hung; {
		r := l.Run("job", "wait", string(t.id), "--json")
		if json.Unmarshal([]byte(r.Stdout), &t.outcome) == nil && !t.outcome.EndedAt.IsZero() {
			return
		}
		if r.Code != killed {
			l.T.Errorf("a waiter returned with no ending: %s", r)
			return
		}
	}
	l.T.Errorf("job %s (%s) hangs: %s", t.id, t.kind, l.Run("job", "logs", string(t.id)))
}

func (l *jobs) check() {
	ledger := l.ledger()
	var receipts tally
	completed := 0
	for _, t := range l.tasks {
		if t.id == "" {
			continue
		}
		j, exists := ledger[t.id]
		if !exists {
			l.T.Errorf("submit printed %s, and there is no such job", t.id)
			continue
		}
		if told := t.outcome; !told.EndedAt.IsZero() &&
			(told.Status != j.Status || told.Label != j.Label || !told.EndedAt.Equal(j.Ended)) {
			l.blame(j, "its waiter was told %s %s at %s", told.Status, told.Label, told.EndedAt)
		}
		if j.Status == job.Completed {
			completed++
			if t.cannotComplete {
				l.blame(j, "it completed, though it is %s", t.kind)
			}
		}
		for _, r := range t.reports {
			receipts.add(l.checkReport(j, r))
		}
	}
	l.T.Logf("endings to be reported with a receipt: %s", &receipts)
	l.T.Logf("%d of %d jobs completed, and a third must", completed, len(l.tasks))
	if completed*3 < len(l.tasks) {
		l.T.Errorf("only %d of %d jobs completed, which proves too little", completed, len(l.tasks))
	}
}

// checkReport holds mam to what it told a reporter, and returns what that was.
func (l *jobs) checkReport(j job.Job, r report) string {
	switch receipt := l.Read(filepath.Join(l.receipts, r.detail)); {
	case strings.Contains(receipt, "exit 0\n"):
		got := j.Ending
		if j.Label == job.ValidationFailed {
			got = j.Finish.Report
		}
		if got != (job.Ending{Status: job.Status(r.kind), Detail: r.detail, By: job.ByAgent}) {
			l.blame(j, "the report %s was acknowledged, and is not its ending", r.detail)
		}
		return "acknowledged"
	case strings.Contains(receipt, "has already ended"):
		if !slices.ContainsFunc(l.Events(string(j.ID)), func(e job.Event) bool {
			return e.Detail == r.detail && e.Data.Refused
		}) {
			l.blame(j, "the report %s was refused, and is not in its log", r.detail)
		}
		return "refused"
	case strings.Contains(receipt, "exit 1\n"):
		l.blame(j, "the report %s failed: %s", r.detail, receipt)
	}
	return "never made, or cut short"
}
