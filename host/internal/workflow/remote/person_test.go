package remote_test

import (
	"slices"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

func TestADialogOnTheWorkerSpendsNoBudgetAtTheOriginAndNotesCrossInOrder(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, m machines) {
		here, there := m.here, m.there
		here.Terms.Budget, here.Terms.AnswerWait, there.Terms.AnswerWait = 15*time.Second, time.Hour, time.Hour
		m.worker("box")
		id := here.Submit("remote:box", "started; ask rm x")
		say := func(note string) {
			_, err := here.Jobs.Say(t.Context(), here.Job(id), note)
			here.Must(err)
		}
		say("one")
		say("two")
		here.Pass(2 * here.Terms.Budget)
		if j := here.Job(id); !j.WaitsForPerson() {
			t.Fatalf("got %+v", j)
		}
		mirror := m.mirrors()[0]
		if notes, err := there.Registry.Notes(t.Context(), mirror.ID); !slices.Equal(notes, []string{"one", "two"}) {
			t.Errorf("the worker has %q, %v", notes, err)
		}
		m.agent.Set(func(s *sim.State) { s.Close(sdk.Allow) })
		here.Await("both pointers", func() bool { return len(m.agent.Typed("note-")) == 2 })

		m.broker.Stop()
		say("three")
		here.Must(sim.Report(mirror, job.Done, "done"))
		there.Ends(mirror.ID, "completed")
		m.broker.Start()
		here.Ends(id, "completed")
		if here.Count(id, "was not given the last 1 of your 3 notes") != 1 {
			t.Errorf("the log is %q", here.Story(id))
		}
	})
}
