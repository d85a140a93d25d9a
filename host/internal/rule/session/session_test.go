package session_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

func TestNamesAreSafeAsFoldersAndWords(t *testing.T) {
	for name, ok := range map[string]bool{
		"a": true, "검토-1.b_c": true, strings.Repeat("가", 80): true, strings.Repeat("a", 81): false,
		"": false, "..": false, "-a": false, "a/b": false, "a b": false, "a\n": false, "Human": false,
	} {
		if _, err := session.ParseName(name); (err == nil) != ok {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestDefaultNameTakesTheLowestFreeNumber(t *testing.T) {
	for want, words := range map[session.Name][]string{
		"creator-x-02": nil, "planner-reviewer-x-01": {" Planner", "reviewer", "PLANNER"},
	} {
		roles, err := session.ParseRoles(words)
		got := session.DefaultName(roles, "x", []session.Name{"creator-x-01", "creator-x-03"})
		if err != nil || got != want {
			t.Errorf("%q: %s, %v", words, got, err)
		}
	}
	if _, err := session.ParseRoles([]string{"a/b"}); err == nil {
		t.Error("a role may hold a slash")
	}
}

func TestFollowClaimsAConversationOnlyOnProof(t *testing.T) {
	var s session.Session
	for i, step := range []struct {
		found           sdk.Discovery
		news, beganHere bool
	}{
		{sdk.Discovery{}, false, false},
		{sdk.Discovery{ID: "a", Origin: sdk.OriginUnknown}, true, false},
		{sdk.Discovery{ID: "a", Origin: sdk.OriginHere, Stored: true}, true, true},
		{sdk.Discovery{ID: "a", Origin: sdk.OriginUnknown}, false, true},
		{sdk.Discovery{ID: "b", Origin: sdk.OriginElsewhere, Stored: true}, true, false},
		{sdk.Discovery{ID: "b", Origin: sdk.OriginHere, Stored: true}, false, false},
		{sdk.Discovery{ID: "a", Origin: sdk.OriginElsewhere}, true, true},
	} {
		news := s.Follow(step.found, time.Unix(int64(i), 0))
		if c := s.Conversation(); news != step.news || c.ID != step.found.ID || c.BeganHere != step.beganHere {
			t.Errorf("step %d: news %v, %+v", i, news, c)
		}
	}
	if len(s.Conversations) != 2 {
		t.Errorf("%+v", s.Conversations)
	}
}

func TestOnlyTheNewestTypedLinesAreKept(t *testing.T) {
	var s session.Session
	for _, line := range strings.Fields("a b c d e") {
		s.NoteTyped(session.TypedLine{Text: line}, time.Time{})
	}
	if !slices.Equal(s.Typed, []session.TypedLine{{Text: "e"}, {Text: "d"}, {Text: "c"}, {Text: "b"}}) {
		t.Errorf("%+v", s.Typed)
	}
}

func TestAFailureThatOnlyTheScreenShowsIsDatedOnceItOutlastsTheNextLine(t *testing.T) {
	typed, recorded := time.Unix(1e9, 0), time.Unix(5, 0)
	lines := []session.TypedLine{{Text: "Job 1: go", At: typed}}
	for situation, c := range map[string]struct {
		after      time.Duration
		box        string
		since      time.Time
		answersOwn bool
	}{
		"before the redraw":         {after: time.Second},
		"with the line unsent":      {after: time.Minute, box: "Job 1: go"},
		"with the agent's own time": {after: time.Minute, since: recorded},
		"afterwards":                {after: time.Minute, answersOwn: true},
	} {
		look := session.Look{Reading: true, Observation: sdk.Observation{
			State: sdk.StateLimited, TurnEnded: true, Since: c.since, Box: sdk.Box{Readable: true, Text: c.box},
		}}
		look.Date(lines, typed.Add(c.after))
		if look.Since.After(typed) != c.answersOwn {
			t.Errorf("%s: it is dated %s", situation, look.Since)
		}
	}
}
