//go:build chaos

package chaos

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

const (
	jobsPerRace = 15
	// resetFolder is the workspace whose transcripts are erased.
	resetFolder = "resets"
)

// resets is the workload of resets that race each other and a job, and are often killed.
type resets struct {
	*arena
	w      *rig.World
	count  int
	before []view.Session
	ends   tally
}

func newResets(a *arena, jobs int) *resets {
	l := &resets{
		arena: a, w: a.In(a.Mkdir(a.Dir, resetFolder)).With("MAM_JOB_TIMEOUT_S=8"), count: max(4, jobs/jobsPerRace),
	}
	for _, name := range []string{"one", "two"} {
		l.w.OK("create", name, "--agent", "example", "--role", "role-"+name)
		l.w.Do(name, "@say hello").Exits(0)
	}
	l.before = rig.JSON[[]view.Session](l.w, "status")
	return l
}

func (l *resets) run() {
	dice := l.dice("resets")
	for n := 0; n < l.count && !l.T.Failed(); n++ {
		l.step()
		// A job that is left from the last race would refuse both resets before they meet.
		l.awaitJobs()
		racers := []*rig.Command{l.w.Start("reset", "--all", "--yes"), l.w.Start("reset", "one", "two", "--yes")}
		pause(l.T.Context(), upTo(dice, 1500*time.Millisecond))
		submit := l.w.Start("job", "submit", "--to", "one", "--prompt", "@say raced", "--queue-timeout", "10", "--wait")
		for _, racer := range racers {
			if dice.IntN(4) == 0 {
				_ = racer.Process.Kill() // it may have ended
			}
		}
		for _, racer := range racers {
			l.ends.add(l.judge(racer.Result()))
		}
		if r := submit.Result(); r.Code == 1 {
			l.noteFailure("submit during a reset", r)
		}
	}
}

func (l *resets) awaitJobs() {
	for began := time.Now(); time.Since(began) < hung; pause(l.T.Context(), 200*time.Millisecond) {
		var jobs []view.Job
		if json.Unmarshal([]byte(l.w.Run("job", "list", "--json").Stdout), &jobs) != nil {
			continue
		}
		i := slices.IndexFunc(jobs, func(j view.Job) bool { return j.EndedAt.IsZero() })
		if i < 0 {
			return
		}
		l.w.Run("job", "wait", string(jobs[i].JobID), "--for", "5s")
	}
	l.T.Errorf("a job of a reset session is still open after %s", hung)
}

func (l *resets) judge(r rig.Result) string {
	switch {
	case r.Code == 0:
		return "finished"
	case r.Code == killed:
		return "killed"
	case strings.Contains(r.Stderr, "held by a reset"):
		if strings.Contains(r.Stderr, "Stopping") {
			l.T.Errorf("a reset lost its fence, or went past another's: %s", r)
		}
		return "refused by a fence"
	}
	l.noteFailure("reset", r)
	return "refused or failed otherwise"
}

// check holds that one more reset brings every session back as it was made, whatever the others left.
func (l *resets) check() {
	l.T.Logf("resets: %s", &l.ends)
	l.awaitJobs()
	// Exit 5 is for a session that a fault ended between a job and its first message, so that
	// nothing is found to erase.
	if r := l.w.Run("reset", "--all", "--yes"); r.Code != 0 && r.Code != 5 {
		l.T.Errorf("the last reset failed: %s", r)
	}
	for _, was := range l.before {
		name := string(was.Name)
		l.w.Do(name, "@say alive").Exits(0, "alive")
		if is := l.w.Session(name); !slices.Equal(is.Roles, was.Roles) || is.ConversationID == was.ConversationID {
			l.T.Errorf("a session was %+v, and is %+v", was, is)
		}
		l.w.OK("stop", name)
	}
}

// erased reports whether a reset may have erased the transcript of a job.
func erased(j job.Job) bool { return filepath.Base(j.Workspace) == resetFolder }
