package job_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mam.local/mam/host/internal/rule/job"
)

func FuzzParseEvent(f *testing.F) {
	for _, rest := range []string{
		`"event":"started","timestamp":17}`,
		`"event":"progress","detail":"extend_request:2147483647s"}`,
		`"event":"question","detail":"\u001b[2J어느 쪽?\r\n\u009b\ud800"}`,
		`"event":"completed","seq":-1,"data":{"result":"ok","file":"../\n","label":"session_busy"}}`,
		`"event":"error","data":{"label":"usage_limited","source":"mam"}}`,
		`"event":"cancelled"}`,
		`"event":"\u001b]0;x"}`,
		`"event":`,
	} {
		f.Add([]byte(`{"schema_version":1,"job_id":"` + string(id) + `",` + rest))
	}
	f.Add([]byte("\uFEFFnull"))
	f.Fuzz(func(t *testing.T, data []byte) {
		printable := func(s string) bool { return utf8.ValidString(s) && !strings.ContainsAny(s, "\x00\a\x1b\u009b") }
		e, err := job.ParseEvent(data, id)
		if err != nil {
			if why := err.Error(); !printable(why) || strings.Contains(why, "\n") || len(why) > 1000 {
				t.Fatalf("the reason is not one short, clean line: %q", why)
			}
			return
		}
		known := slices.Contains(job.Reportable, e.Kind) || e.Kind == job.CalledOff
		if e.JobID != id || !known || !printable(e.Detail+e.Data.File) || len(e.Detail) > job.MaxDetail {
			t.Fatalf("accepted %+v", e)
		}
		c := running()
		c.Terms.ExtendMax, c.Terms.ExtendCap = 1, c.Terms.Budget
		c.Hear(e)
		if !c.Open() || c.Allowance() < c.Terms.Budget || c.Allowance() > 2*c.Terms.Budget {
			t.Fatalf("%+v made the job %+v", e, c.Job)
		}
		if e.Kind.Ends() {
			c.Conclude(e.AsEnding(), 0)
			if string(c.Status) != string(e.Kind) {
				t.Fatalf("%+v made the job %s", e, c.Status)
			}
		}
		if _, err := json.Marshal(c); err != nil {
			t.Fatalf("%+v cannot be stored: %v", e, err)
		}
	})
}
