package fleet

import (
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/task"
)

var now = time.Date(2030, 1, 31, 3, 0, 0, 0, time.UTC)

func limit(left time.Duration) account.Outage {
	return account.Outage{Cause: account.Limit, Stated: true, Since: now.Add(-time.Hour), Until: now.Add(left)}
}

func TestAWorkerPrefersAnAgentThatCanWorkAndThenAnotherMake(t *testing.T) {
	down := account.Outage{Cause: account.Down, Until: now.Add(time.Hour)}
	for _, c := range []struct {
		first, second account.Outage
		avoid, want   string
		worthTrying   bool
	}{
		{want: "a", worthTrying: true},
		{avoid: "x a", want: "b", worthTrying: true},
		{second: down, avoid: "a", want: "a", worthTrying: true},
		{first: limit(time.Minute), second: down, want: "b", worthTrying: true},
		{first: limit(-time.Minute), want: "a", worthTrying: true},
		{first: limit(time.Hour), second: limit(time.Minute), want: "b"},
	} {
		offer := Offer{Slots: 1, Agents: []Agent{{"a", "a", c.first}, {"b", "b", c.second}}}
		got, worthTrying := offer.Choose(job.Lease{Avoid: c.avoid}, now)
		out := Worker{Offer: offer, Since: now}.Standing(account.Outage{}, now, now).Outage.Holds(now)
		if got.Name != c.want || worthTrying != c.worthTrying || out == worthTrying {
			t.Errorf("%+v: got %s, worth trying: %t, out: %t", c, got.Name, worthTrying, out)
		}
	}
}

func TestEveryWayToLoseAStepHasABound(t *testing.T) {
	working := job.Job{Ending: job.Ending{Status: job.Running}, Acknowledged: now, Terms: job.Terms{Idle: time.Minute}}
	refused, lapsed, unheard := working, working, job.Job{Ending: job.Because(job.DeadlineTimeout, "")}
	refused.Remote.Afar.Trouble, refused.Remote.TroubleSince = "the push is refused", now.Add(-time.Minute)
	lapsed.Ending = unheard.Ending
	ended := job.Job{Ending: job.Ending{Status: job.Error}}
	for name, c := range map[string]struct {
		job    job.Job
		mishap task.Mishap
		counts bool
	}{
		"finished work that the remote will not take": {job: refused, counts: true},
		"a worker that has died at it":                {job: lapsed, counts: true},
		"a worker that has never had it":              {job: unheard},
		"no reason that would pass": {
			job: ended, mishap: task.Mishap{What: "will not"}, counts: true,
		},
		"a limit that is over by the origin's clock": {
			job: ended, mishap: task.Mishap{What: "is limited", Outage: limit(-time.Minute)},
		},
	} {
		m, struck := Diagnose(c.job, Outcome{Mishap: c.mishap}, c.mishap.What != "", now)
		paced := m.Outage.Cause != "" && account.Outage{}.Met(m.Outage, now, time.Minute).Holds(now)
		if !struck || m.Counts != c.counts || !m.Counts && !paced {
			t.Errorf("%s: got %+v, struck: %t, paced: %t", name, m, struck, paced)
		}
	}
}

func TestAnOutcomeFromAnotherMachineNamesNoOptionAndSpendsNoNegativeTokens(t *testing.T) {
	o := Outcome{Commit: "--upload-pack=" + strings.Repeat("a", 26), Unfit: "\x1b[2Jtoo large"}
	o.Tokens.Input = -5
	if got := o.Tidied(); got.Commit != "" || got.Tokens.Total() != 0 || got.Unfit != "too large" {
		t.Errorf("got %+v", got)
	}
}
