package stall_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/session"
	"mam.local/mam/host/internal/stall"
	"mam.local/mam/sdk"
)

func sight(state sdk.State, detail string) session.Sight {
	return session.Sight{Observation: sdk.Observation{State: state, Detail: detail, AgentVersion: "1.2.3"}, Reading: true}
}

func TestEachEpisodeIsToldOnce(t *testing.T) {
	type look struct {
		second int64
		sight  session.Sight
		notice string
	}
	unknown, working, asks := sight(sdk.StateUnknown, ""), sight(sdk.StateWorking, ""), sight(sdk.StateBlocked, "Run\n\x1b[1mit?")
	failed, gone := unknown, unknown
	failed.Err, gone.Drift = errors.New("no answer"), session.PaneGone
	for name, looks := range map[string][]look{
		"unrecognised for a minute": {{0, unknown, ""}, {59, unknown, ""}, {60, unknown, "screen of bot 1.2.3"}, {200, unknown, ""}},
		"work restarts the minute":  {{0, unknown, ""}, {50, working, ""}, {51, unknown, ""}, {110, unknown, ""}, {111, unknown, "stalled:unrecognised"}},
		"a failed look is no news":  {{0, asks, "stalled:blocked Run it?"}, {1, failed, ""}, {90, failed, ""}, {91, asks, ""}},
		"a gone pane has no screen": {{0, gone, ""}, {90, gone, ""}},
		"a later dialog":            {{0, asks, "Run it?"}, {1, working, ""}, {2, asks, "Run it?"}},
		"a login":                   {{0, sight(sdk.StateNeedsLogin, ""), "waiting for an answer"}},
	} {
		var w stall.Watch
		for _, l := range looks {
			var v stall.Verdict
			w, v = stall.Judge(w, l.sight, "bot", time.Unix(l.second, 0))
			if !strings.Contains(v.Notice, l.notice) || l.notice == "" && v.Notice != "" {
				t.Errorf("%s, at %d s: %q", name, l.second, v.Notice)
			}
		}
	}
}
