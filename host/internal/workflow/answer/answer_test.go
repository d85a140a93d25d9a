package answer_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/workflow/answer"
	"mam.local/mam/host/internal/workflow/backlog"
	"mam.local/mam/host/internal/workflow/review"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

// person answers needs in a world whose notify command writes to a file.
type person struct {
	*sim.World
	inbox answer.Inbox
}

func asPerson(t *testing.T, test func(t *testing.T, p person)) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		w.Terms.AnswerWait, w.Terms.Notify = time.Hour, "cat >> ~/told"
		loops := review.Driver{Registry: w.Registry, Jobs: w.Jobs, Environ: w.Environ}
		test(t, person{w, answer.Inbox{
			Registry: w.Registry, Jobs: w.Jobs, Sessions: w.Sessions, Panes: w.Panes, Loops: loops, Terms: w.Terms,
			Backlog: backlog.Backlog{Registry: w.Registry},
		}})
	})
}

func (p person) needs() []need.Record {
	p.T.Helper()
	needs, err := p.Registry.Needs(p.T.Context(), registry.Everywhere)
	p.Must(err)
	return needs
}

func (p person) survey() []need.Record {
	p.T.Helper()
	_, err := p.inbox.Survey(p.T.Context(), registry.Everywhere)
	p.Must(err)
	return p.needs()
}

// await waits until the only need is the one with this id.
func (p person) await(id need.ID) need.Record {
	p.T.Helper()
	p.Await(id.String(), func() bool { return len(p.needs()) == 1 && p.needs()[0].ID == id })
	return p.needs()[0]
}

func (p person) answer(id need.ID, typed string) error {
	_, _, err := p.inbox.Answer(p.T.Context(), id, typed)
	return err
}

func (p person) isRefused(id need.ID, typed, why string) {
	p.T.Helper()
	if err := p.answer(id, typed); err == nil || !strings.Contains(err.Error(), why) {
		p.T.Errorf("%s %q: got %v, want %q", id, typed, err, why)
	}
}

// told returns what the notify command has read, once all has been sent.
func (p person) told() (all []dispatch.Announcement) {
	p.T.Helper()
	p.Must(p.Supervisor.Ensure(p.T.Context()))
	p.Pass(2 * time.Second)
	lines, _ := os.ReadFile(filepath.Join(filepath.Dir(p.Workspace), "told")) // there may be none
	for line := range strings.Lines(string(lines)) {
		var a dispatch.Announcement
		p.Must(json.Unmarshal([]byte(line), &a))
		all = append(all, a)
	}
	return all
}

// wasTold fails the test unless the notices were just these, each as its answer or else its event.
func (p person) wasTold(want ...string) {
	p.T.Helper()
	var got []string
	for _, a := range p.told() {
		if a.Answer == "" {
			a.Answer = string(a.Kind)
		}
		got = append(got, a.Answer)
	}
	if !slices.Equal(got, want) {
		p.T.Errorf("told %q, want %q", got, want)
	}
}

func answersTo(a *sim.Agent) (answers string) {
	a.Set(func(s *sim.State) { answers = strings.Join(s.Answers, ",") })
	return answers
}

func TestEachDialogIsOneNeedAndOneNoticeAndNoAnswerLandsOnTheNext(t *testing.T) {
	asPerson(t, func(t *testing.T, p person) {
		agent := p.Start("a", sim.Obeys)
		id := p.Submit("a", "started; ask rm x; ask rm x; ask rm x; completed")
		if n := p.await(1); n.Kind != need.Dialog || n.Detail != "rm x" {
			t.Errorf("got %+v", n)
		}
		p.Supervisor.Kill()
		p.isRefused(1, "alow", "takes allow or deny")
		p.isRefused(9, "allow", "not found")

		// With no supervisor, nothing has seen that the first dialog was answered in the pane.
		agent.Set(func(s *sim.State) { s.Close("by hand") })
		p.Pass(time.Second)
		p.isRefused(1, "allow", "has been answered")
		p.Must(p.Supervisor.Ensure(t.Context()))
		p.await(2)
		p.Pass(2 * time.Second)

		var failures [2]error
		var both sync.WaitGroup
		for i := range failures {
			both.Go(func() { failures[i] = p.answer(2, "ALLOW") })
		}
		both.Wait()
		if !slices.Contains(failures[:], nil) || !errors.Is(errors.Join(failures[:]...), registry.ErrClosed) {
			t.Errorf("two commands at once got %v", failures)
		}
		p.await(3)
		p.Must(p.answer(3, "deny"))
		p.Ends(id, "completed")
		if got := answersTo(agent); got != "by hand,allow,deny" || p.Count(id, "answered n2 (rm x): allow") != 1 {
			t.Errorf("the agent got %q, and the log is %q", got, p.Story(id))
		}
		p.wasTold("mam answer n1 allow", "mam answer n2 allow", "mam answer n3 allow", "completed")
		if first := p.told()[0]; first.JobID != id || first.Detail != "stalled:blocked rm x" || first.Need.ID != 1 {
			t.Errorf("the first notice is %+v", first)
		}
	})
}

func TestAnAnswerThatFailsLeavesItsNeedAndOneThatIsIgnoredRaisesAnother(t *testing.T) {
	asPerson(t, func(_ *testing.T, p person) {
		agent := p.Start("a", sim.Obeys)
		id := p.Submit("a", "ask rm x; completed")
		p.await(1)
		agent.Set(func(s *sim.State) { s.TypeErr = errors.New("no server") })
		p.isRefused(1, "allow", "no server")
		agent.Set(func(s *sim.State) { s.TypeErr, s.LostEnters = nil, 1 })
		p.Must(p.answer(1, "allow"))
		p.isRefused(1, "allow", "has been answered")
		p.await(2)
		p.Must(p.answer(2, "allow"))
		p.Ends(id, "completed")
		p.wasTold("mam answer n1 allow", "mam answer n2 allow", "completed")
	})
}

func TestADialogWithNoJobAndNoChoicesIsFoundByALookAndKeepsItsIdWhenAJobComes(t *testing.T) {
	asPerson(t, func(t *testing.T, p person) {
		agent := p.Start("a", sim.Obeys)
		agent.Set(func(s *sim.State) { s.State, s.Detail = sdk.StateBlocked, "Update now? 30s" })
		p.survey()
		agent.Set(func(s *sim.State) { s.Detail = "Update now? 29s" })
		if needs := p.survey(); len(needs) != 1 || needs[0].ID != 1 || needs[0].Answerable() {
			t.Fatalf("got %+v", needs)
		}
		p.isRefused(1, "allow", "attach a")

		// A queued job that is no task's has its own time-out.
		id := p.Submit("a", "completed")
		if j := p.Ends(id, "agent_blocked", "not delivered"); j.Ended.Sub(j.Created) > p.Terms.Queue+time.Second {
			t.Errorf("it waited %s", j.Ended.Sub(j.Created))
		}
		p.wasTold(p.await(1).Aim(), "error")

		agent.Die()
		if needs := p.survey(); len(needs) != 1 || needs[0].Kind != need.Lost || p.survey()[0].ID != 2 {
			t.Errorf("got %+v", needs)
		}
	})
}

func TestAnAnswerReachesOnlyTheQuestionThatItNames(t *testing.T) {
	asPerson(t, func(t *testing.T, p person) {
		agent := p.Start("a", sim.Obeys)
		id := p.Submit("a", "question which database?")
		p.await(1)
		p.Supervisor.Kill()
		p.Must(sim.Report(p.Job(id), job.Question, "may I drop it?"))
		p.isRefused(1, "yes", "has been answered")
		p.isRefused(2, "...", "your own words")
		p.Must(p.answer(2, "아니요, keep it"))
		p.isRefused(2, "again", "has been answered")
		p.wasTold(`mam answer n1 "..."`, `mam answer n2 "..."`)
		if got := p.Text(id, registry.Reply); got != "아니요, keep it" || len(agent.Typed("reply-1.md")) != 1 {
			t.Errorf("the reply is %q, and mam typed %q", got, agent.Typed(""))
		}
	})
}

func TestALoginIsOneNeedHoweverOftenItIsTried(t *testing.T) {
	asPerson(t, func(_ *testing.T, p person) {
		p.Terms.Budget = 10 * time.Second
		agent := p.Start("a", func(turn sim.Turn) {
			turn.Work(3 * time.Second)
			turn.Set(func(s *sim.State) { s.State, s.Since, s.TurnEnded = sdk.StateNeedsLogin, time.Now(), true })
		})
		id := p.Submit("a", "anything")
		n := p.await(1)
		p.Await("four tries", func() bool {
			p.survey()
			return len(agent.Typed("ended with an error")) == 4
		})
		p.wasTold(n.Aim())
		p.await(1)
		p.Must(sim.Report(p.Job(id), job.Done, ""))
		p.Ends(id, "completed")
	})
}
