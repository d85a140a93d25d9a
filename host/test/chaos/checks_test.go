//go:build chaos

package chaos

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/test/rig"
)

const (
	// slack is how late an ending may be: a supervisor that is frozen until it is replaced, and then
	// a frozen pane's evidence.
	slack = long + 11*time.Second
	// interrupting is how long a cancelled job may hold its session.
	interrupting = 15 * time.Second
)

func (a *arena) openRegistry() *registry.Registry {
	r, err := registry.Open(a.T.Context(), a.State)
	a.Must(err)
	return r
}

func (a *arena) allJobs() []job.Job {
	r := a.openRegistry()
	defer r.Close()
	all, err := r.Jobs(a.T.Context(), registry.Everywhere, -1)
	a.Must(err)
	return all
}

// ledger returns every job, also those whose submitter died before it could print the id.
func (a *arena) ledger() map[job.ID]job.Job {
	byID := map[job.ID]job.Job{}
	for _, j := range a.allJobs() {
		byID[j.ID] = j
	}
	return byID
}

func (a *arena) blame(j job.Job, format string, args ...any) {
	a.T.Helper()
	a.T.Errorf("job %s of %s (%s %s): %s\n%s", j.ID, j.To, j.Status, j.Label, fmt.Sprintf(format, args...),
		a.Run("job", "logs", string(j.ID)).Stdout)
}

// checkLedger checks that each job of any workload has one ending, and had it on time.
func (a *arena) checkLedger() {
	proc.Poll(a.T.Context(), slack, func() bool { return !slices.ContainsFunc(a.allJobs(), job.Job.Active) })
	all, r := a.allJobs(), a.openRegistry()
	defer r.Close()
	var endings tally
	var latest time.Duration
	free := map[session.ID]time.Time{}
	for _, j := range all {
		endings.add(strings.TrimSpace(string(j.Status) + " " + string(j.Label)))
		if j.Active() {
			a.blame(j, "it still holds its session")
			continue
		}
		events, err := r.Events(a.T.Context(), j.ID, 0)
		a.Must(err)
		a.checkLog(j, events)

		next := later(j.Created, free[j.Session])
		for _, e := range events {
			// The loss of the agent starts the queue's clock again, and so does its return.
			if strings.HasPrefix(e.Detail, "waiting: the agent of ") {
				next = later(next, e.Timestamp)
			}
		}
		late := j.Ended.Sub(next.Add(j.Terms.Queue))
		if !j.Delivered.IsZero() {
			// A report stops the budget, and the validations that the faults cut short are run again.
			late = j.Ended.Sub(j.Delivered.Add(j.Allowance() + time.Duration(j.Finish.Attempts)*brief))
		}
		latest = max(latest, late)
		if late > slack {
			a.blame(j, "it ended %s late", late)
		}
		if j.Label == job.WallClockTimeout && j.Ended.Before(j.Delivered.Add(j.Allowance())) {
			a.blame(j, "it ended before its budget was spent")
		}
		released := j.Ended
		if j.By == job.ByCancel {
			released = released.Add(interrupting)
		}
		free[j.Session] = later(free[j.Session], released)
	}
	a.T.Logf("endings: %s", &endings)
	a.T.Logf("the latest ending was %s past its clock, and %s is allowed", latest.Round(time.Millisecond), slack)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (a *arena) checkLog(j job.Job, events []job.Event) {
	var endings []job.Event
	for i, e := range events {
		if e.Seq != i+1 {
			a.blame(j, "event %d of its log has seq %d", i+1, e.Seq)
		}
		if e.Kind.Ends() && !e.Data.Refused {
			endings = append(endings, e)
		}
	}
	if len(endings) != 1 || endings[0].Kind != job.Kind(j.Status) || endings[0].Data.Label != j.Label {
		a.blame(j, "its log has the endings %+v", endings)
	}
}

var pointer = regexp.MustCompile(`Job ([0-9a-f]{8}) from mam: read`)

// transcripts returns the conversations of every account.
func (a *arena) transcripts() []string {
	all, _ := filepath.Glob(filepath.Join(a.Home, ".mam-example*/conversations/*"))
	for i, file := range all {
		all[i] = a.Read(file)
	}
	return all
}

// checkTyping goes by the agents' and the shells' own records.
func (a *arena) checkTyping() {
	if typed := a.Read(a.shellInput); typed != "" {
		a.T.Errorf("typed into a shell: %q", typed)
	}
	typed := map[job.ID]int{}
	for _, transcript := range a.transcripts() {
		for _, match := range pointer.FindAllStringSubmatch(transcript, -1) {
			typed[job.ID(match[1])]++
		}
	}
	for id, j := range a.ledger() {
		switch {
		case typed[id] > 1:
			a.blame(j, "its pointer was typed %d times", typed[id])
		case typed[id] == 1 && j.Delivered.IsZero():
			a.blame(j, "its pointer was typed, and it is recorded as never delivered")
		case typed[id] == 0 && !j.Acknowledged.IsZero() && !erased(j):
			a.blame(j, "it was acknowledged, and no transcript has its pointer")
		}
	}
}

// checkNoProcessIsLeft allows only the multiplexers, which are the user's, and the shells that herdr has restored.
func (a *arena) checkNoProcessIsLeft() {
	var left []string
	proc.Poll(a.T.Context(), rig.Patience, func() bool {
		table, err := proc.Scan()
		a.Must(err)
		own := a.Processes()
		left = nil
		for _, p := range table.All {
			// A plugin has no home to be known by. One that still has its mam may be another test's.
			line := table.Lineage(p.PID)
			orphan := a.roleOf(p.ID) == plugins && built(p) && !slices.ContainsFunc(line[1:], built)
			if orphan || slices.Contains(own, p.ID) && (built(p) || !a.ofMultiplexer(table, p)) {
				left = append(left, fmt.Sprintf("%d (%s) %q", p.PID, p.Life, p.Argv()))
			}
		}
		return len(left) == 0
	})
	if len(left) > 0 {
		a.T.Errorf("processes are left:\n%s", strings.Join(left, "\n"))
	}
}

// built reports whether a process runs one of the programs under test.
func built(p proc.Info) bool {
	argv := p.Argv()
	return len(argv) > 0 && filepath.Dir(argv[0]) == rig.Bin
}

func (a *arena) ofMultiplexer(table proc.Table, p proc.Info) bool {
	return slices.ContainsFunc(table.Lineage(p.PID), func(above proc.Info) bool {
		r := a.roleOf(above.ID)
		return r == tmuxServer || r == herdrServer
	})
}

func (a *arena) checkIntegrity() {
	db, err := sql.Open("sqlite3", filepath.Join(a.State, "registry.db"))
	a.Must(err)
	defer db.Close()
	var verdict string
	var orphans int
	a.Must(db.QueryRow("SELECT group_concat(integrity_check), "+
		"(SELECT count(*) FROM pragma_foreign_key_check) FROM pragma_integrity_check").Scan(&verdict, &orphans))
	if verdict != "ok" || orphans > 0 {
		a.T.Errorf("the registry's integrity check says %q, and %d rows refer to nothing", verdict, orphans)
	}
}
