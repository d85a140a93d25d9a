package scenario

import (
	"strings"
	"testing"

	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

func TestExplainShowsWhichPatternDecidedAndFollowsTheConfig(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		w.Configure(described())
		w.OK("create", "one", "--agent", "plain")
		w.Run("explain", "one", "--styles", "--save", "saved").Exits(0, "> | > <dim>Type a message</>",
			"State:     idle",
			"By:        ^> (?:Type a message|(.*))$", "Input box: empty", "saved/idle-1.ansi")
		w.Run("explain", "one", "--save", "saved").Exits(0, "saved/idle-2.ansi")
		w.OK("peek", "one", "--save", "peeked")
		w.Run("peek", "one", "--save", "peeked").Exits(1, "exists already")
		saved := w.Read("saved/idle-1.ansi")
		if saved != w.Read("peeked") {
			t.Errorf("peek saves %q, and explain %q", w.Read("peeked"), saved)
		}

		w.Configure(strings.Replace(described(), "(?:Type a message|(.*))", "(.*)", 1))
		w.Run("explain", "one").Exits(0, `holds the draft "Type a message"`)
		w.Configure(strings.Replace(described(), "Type a message", "(?P<dim>.+)", 1))
		w.Write("untidy", "\ufeff"+strings.ReplaceAll(saved, "\n", "\r\n"))
		for _, args := range [][]string{
			{"one"}, {"saved/idle-1.ansi", "--agent", "PLAIN"}, {"untidy", "--agent", "plain"},
		} {
			e := rig.JSON[view.Explanation](w, append([]string{"explain"}, args...)...)
			if e.State != sdk.StateIdle || e.Draft != "" || !strings.Contains(e.Rule, "<dim>") {
				t.Errorf("%s: got %+v", args, e)
			}
		}

		w.Write("wide", "\xff\xfe>\x00")
		w.Run("explain", "wide", "--agent", "plain").Exits(1, "not UTF-8")
		w.Run("explain", "/dev/zero", "--agent", "plain").Exits(1, "over 1 MiB")
		w.Run("explain", "saved/idle-1.ansi").Exits(1, "--agent")
		w.Run("explain", "one", "--save", "saved", "--as", "ready").Exits(1, "needs_login")
	})
}

func TestExplainSaysWhenTheAgentsRecordsOverruleItsScreen(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	w.AwaitEvent(w.Submit(name, "@limit 1h"), "stalled:limited")
	w.AwaitScreen(name, "idle")
	w.Run("explain", name).Exits(0, "State:     limited", "the screen alone is idle", "> | idle")
}

func TestAnAgentFromConfigAloneIsRetriedAfterAnErrorThatOnlyItsScreenShows(t *testing.T) {
	w := rig.OnTmux(t).With("MAM_RETRY_AFTER_S=1")
	w.Configure(described() + `    api_error: 'API error.*\n─+\n>.*\n─+\n.*\z'`)
	w.OK("create", "one", "--agent", "plain")
	w.Do("one", "@api-error\n@say in the end").Exits(0, "retry 1 of", "in the end")
}
