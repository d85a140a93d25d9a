package loop_test

import (
	"testing"

	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
)

func TestTheVerdictIsTheLastLine(t *testing.T) {
	for want, reports := range map[loop.Verdict][]string{
		loop.Pass: {
			"[VERDICT: PASS]", "\uFEFF[VERDICT: PASS]\r\n\r\n", "검토 완료\r[verdict:pass]\r",
			"ok\n  **[ Verdict : Pass ]**\u00a0\n \n",
			"ok\n## _[VERDICT: PASS]_", "［VERDICT： PASS］",
			"[VERDICT: NOT PASS] was last time\n```\ncode\n```\n\\[VERDICT: **PASS**\\]", "ok\n    [VERDICT: PASS]",
		},
		loop.NotPass: {"[VERDICT: PASS]\n[VERDICT: NOT PASS]", "*[VERDICT: not  pass]*", "[VERDICT: NOT_PASS]"},
		"": {
			"", "PASS", "[VERDICT: PASS]\nthanks", "I would say [VERDICT: PASS]",
			"[VERDICT: PASS] or [VERDICT: NOT PASS]", "> [VERDICT: PASS]",
			"```\n[VERDICT: PASS]\n```", "```\n[VERDICT: PASS]", "````\n```\n[VERDICT: PASS]",
			"~~~ text\n```\n[VERDICT: PASS]",
			"`[VERDICT: PASS]`", "code:\n\n    a\n    [VERDICT: PASS]", "~~[VERDICT: PASS]~~", "[VERDICT: PASSED]",
		},
	} {
		for _, report := range reports {
			if got := loop.Read(report).Verdict; got != want {
				t.Errorf("%q: got %q, want %q", report, got, want)
			}
		}
	}
}

func TestARebuttalReachesTheReviewerThatItNames(t *testing.T) {
	all := []session.Name{"reviewer-a", "reviewer-b"}
	for report, want := range map[string][2]bool{
		"**[Rebuttal: Reviewer-A]** it is right":  {true, false},
		"[REBUTTAL] to both":                      {true, true},
		"[REBUTTAL: the reviewer] whichever":      {true, true},
		"> [REBUTTAL] quoted\nno [REBUTTAL] here": {false, false},
	} {
		r := loop.Read(report)
		if got := [2]bool{r.RebutsReviewer(all[0], all), r.RebutsReviewer(all[1], all)}; got != want {
			t.Errorf("%q: got %v", report, got)
		}
	}
}
