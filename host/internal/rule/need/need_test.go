package need

import (
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

func TestOnlyAChoiceItselfIsTakenForThatChoice(t *testing.T) {
	permission := Need{Choices: []string{sdk.Allow, sdk.Deny}, TakesText: true}
	menu := Need{Choices: []string{"Да", "red", "Red"}}
	question := Need{Choices: []string{"Postgres"}, TakesText: true}
	for _, c := range []struct {
		need        Need
		typed, want string
	}{
		{permission, " ALLOW\n", sdk.Allow},
		{permission, "alow", ""},
		{permission, "yes", ""},
		{permission, "allow only in src", "allow only in src"},
		{menu, "да", "Да"},
		{menu, "Red", "Red"},
		{menu, "RED", ""},
		{menu, "some other words", ""},
		{question, "postgres", "Postgres"},
		{question, "SQLite", "SQLite"},
		{question, blank, ""},
		{question, "cancel", "cancel"},
		{Need{Kind: Paused, TakesText: true}, "Cancel", ""},
		{Need{Kind: Paused, TakesText: true}, "keep", "keep"},
		{question, " ", ""},
		{question, "a\x00b", ""},
		{question, strings.Repeat("a", MaxAnswer+1), ""},
	} {
		if got, err := c.need.Choose(c.typed); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%.20q of %q: got %.20q, %v", c.typed, c.need.Choices, got, err)
		}
	}
}

func TestTheCommandForAChoiceThatBeginsWithADashDoesNotMakeItAFlag(t *testing.T) {
	got := Need{ID: 7, Choices: []string{"--help", "-1", "a-b"}}.Commands()
	if want := "mam answer n7 -- --help; mam answer n7 -- -1; mam answer n7 a-b"; strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}
}

func TestANoticesLineHidesNothingOfACommandAndIsSafeToPaste(t *testing.T) {
	n := Notice{Need: Record{Need: Need{
		ID: 7, Kind: Dialog, Subject: Subject{Session: "a"}, Detail: "ls # \x1b]0;\nrm x\a",
		Choices: []string{"it's $(so)"},
	}}}
	const want = `a (dialog): ls # \u001b]0; ⏎ rm x\u0007 → mam answer n7 'it'\''s $(so)'`
	if got := n.Text(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestALoginThatOneLookMissesIsStillTheSameNeed(t *testing.T) {
	s, now := session.Session{Name: "one", Status: session.Running}, time.Unix(1e9, 0)
	var stored []Record
	// see returns whether the person would be told.
	see := func(state sdk.State, after time.Duration) (news bool) {
		now = now.Add(after)
		if wait, changed := See(s, session.Look{Observation: sdk.Observation{State: state}}, false, now); changed {
			s.Wait = wait
		}
		save, drop := OfSession(s).Reconcile(stored, now)
		if len(save)+len(drop) > 0 {
			stored = save
		}
		for i := range stored {
			news = news || !stored[i].Told
			stored[i].Told = true
		}
		return news
	}
	if !see(sdk.StateNeedsLogin, 0) || see(sdk.StateWorking, time.Second) || slices.ContainsFunc(stored, Record.Open) {
		t.Fatalf("got %+v", stored)
	}
	if see(sdk.StateNeedsLogin, time.Second) || !stored[0].Open() {
		t.Errorf("after one look at something else: %+v", stored)
	}
	if see(sdk.StateIdle, time.Second) || !see(sdk.StateNeedsLogin, time.Minute) {
		t.Errorf("a login that lapses again is not told: %+v", stored)
	}
}
