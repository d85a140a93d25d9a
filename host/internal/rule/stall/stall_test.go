package stall_test

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/sdk"
)

func showing(state sdk.State, detail string) session.Look {
	return session.Look{Observation: sdk.Observation{
		State: state, Detail: detail, AgentVersion: "1.2.3", Box: sdk.Box{Readable: true},
	}, Reading: true}
}

func with(s session.Look, change func(*session.Look)) session.Look {
	change(&s)
	return s
}

var settings = stall.Settings{IdleAfter: 600 * time.Second, LostAfter: 120 * time.Second, RetryAfter: 10 * time.Second}

func TestTheJudge(t *testing.T) {
	type look struct {
		second int64
		look   session.Look
		notice string
		prompt stall.Prompt
	}
	quiet := func(second int64, s session.Look) look { return look{second: second, look: s} }
	unknown, working := showing(sdk.StateUnknown, ""), showing(sdk.StateWorking, "")
	idle, asks := showing(sdk.StateIdle, ""), showing(sdk.StateBlocked, "Run\n\x1b[1mit?")
	failed := with(unknown, func(s *session.Look) { s.Err = errors.New("no answer") })
	gone := with(unknown, func(s *session.Look) { s.Drift = session.PaneGone })
	ended := with(idle, func(s *session.Look) { s.TurnEnded = true })
	draft := with(ended, func(s *session.Look) { s.Box.Text = "my words" })
	background := with(ended, func(s *session.Look) { s.Background = true })
	suspended := with(ended, func(s *session.Look) { s.Reading = false })
	unreadable := with(idle, func(s *session.Look) { s.Box.Readable = false })
	limited := with(ended, func(s *session.Look) { s.State = sdk.StateLimited })
	apiError := func(at int64) session.Look {
		return with(ended, func(s *session.Look) { s.State, s.Since = sdk.StateAPIError, time.Unix(at, 0) })
	}
	for name, looks := range map[string][]look{
		"unrecognised for a minute": {
			quiet(0, unknown), quiet(59, unknown), {60, unknown, "screen of bot 1.2.3", 0}, quiet(200, unknown),
		},
		"work restarts the minute": {
			quiet(0, unknown), quiet(50, working), quiet(51, unknown), quiet(110, unknown),
			{111, unknown, "stalled:unrecognised", 0},
		},
		"a gone pane has no screen": {quiet(0, gone), quiet(90, gone)},
		"a dialog, once":            {{0, asks, "stalled:blocked Run it?", 0}, quiet(1, asks), quiet(900, asks)},
		"a later dialog": {{0, asks, "Run it?", 0}, quiet(1, working), {2, asks, "Run it?", 0}, {
			3, showing(sdk.StateBlocked, "And this?"), "And this?", 0,
		}},
		"a dialog that only looks different": {
			{0, showing(sdk.StateBlocked, "Run it? ▀ make all, denied in 60s"), "Run it?", 0},
			quiet(1, showing(sdk.StateBlocked, "Run it? make ▄ a ll, denied in 59s")),
		},
		"a long one that is cut elsewhere": {
			{0, showing(sdk.StateBlocked, "█ "+strings.Repeat("word ", 99)), "word", 0},
			quiet(1, showing(sdk.StateBlocked, strings.Repeat("word ", 99))),
		},
		"a long question": {{0, showing(sdk.StateBlocked, strings.Repeat("지울까요 ", 99)), "지울까요", 0}},
		"a login":         {{0, showing(sdk.StateNeedsLogin, ""), "waiting for an answer", 0}},
		"idle, nudged once": {
			quiet(0, idle), quiet(599, idle), {600, idle, "stalled:idle", stall.Nudge}, quiet(601, working),
			quiet(602, idle), quiet(9999, idle),
		},
		"a proven end of turn": {quiet(0, ended), quiet(29, ended), {30, ended, "stalled:idle", stall.Nudge}},
		"a change restarts it": {
			quiet(0, ended), quiet(20, working), quiet(21, ended), quiet(50, ended),
			{51, ended, "stalled:idle", stall.Nudge},
		},
		"never over a draft": {
			quiet(0, draft), quiet(29, draft), {30, draft, "stalled:draft", 0}, quiet(9999, draft),
			quiet(10000, ended), {10030, ended, "stalled:idle", stall.Nudge},
		},
		"nor background work": {quiet(0, background), quiet(9999, background)},
		"nor a suspended agent": {
			quiet(0, suspended), {30, suspended, "stalled:not_reading", 0}, quiet(9999, suspended),
		},
		"nor at a usage limit": {quiet(0, limited), quiet(9999, limited)},
		"an unreadable box":    {quiet(0, unreadable), {600, unreadable, "not reminded", 0}, quiet(9999, unreadable)},
		"a lost watch": {
			{0, asks, "Run it?", 0}, {1, failed, "watch_error no answer", 0}, quiet(120, failed),
			{121, failed, "watch_lost", 0}, quiet(500, failed), quiet(501, asks),
		},
		"unseen time is not idle": {
			quiet(0, ended), {1, failed, "watch_error", 0}, quiet(100, ended), quiet(129, ended),
			{130, ended, "stalled:idle", stall.Nudge},
		},
		"retries back off, apart from the nudge": {
			quiet(0, apiError(0)), {10, apiError(0), "", stall.Retry}, quiet(99, apiError(0)),
			quiet(100, apiError(100)), quiet(119, apiError(100)), {120, apiError(100), "", stall.Retry},
			quiet(200, apiError(200)), quiet(239, apiError(200)), {240, apiError(200), "", stall.Retry},
			{300, apiError(300), "api_error after 3 retries", 0}, quiet(301, apiError(300)),
			{331, apiError(300), "stalled:idle", stall.Nudge},
		},
	} {
		var w stall.Watch
		for _, l := range looks {
			var v stall.Verdict
			w, v = stall.Judge(w, settings, stall.Facts{
				Look: l.look, Agent: "bot", Owed: true, Now: time.Unix(l.second, 0), Watched: 24 * time.Hour,
			})
			noticed := strings.Contains(v.Notice, l.notice) && (l.notice != "" || v.Notice == "")
			if !noticed || v.Prompt != l.prompt || utf8.RuneCountInString(v.Notice) > 160 {
				t.Errorf("%s, at %d s: %+v", name, l.second, v)
			}
		}
	}
}

func TestIdlenessCountsOnlyWhenAReportIsOwedAndSomeoneWatched(t *testing.T) {
	for _, f := range []stall.Facts{{Owed: false, Watched: time.Hour}, {Owed: true, Watched: time.Second}} {
		f.Look, f.Now = showing(sdk.StateIdle, ""), time.Unix(0, 0)
		w, _ := stall.Judge(stall.Watch{}, settings, f)
		f.Now = f.Now.Add(time.Hour)
		if _, v := stall.Judge(w, settings, f); v != (stall.Verdict{}) {
			t.Errorf("%+v: %+v", f, v)
		}
	}
}
