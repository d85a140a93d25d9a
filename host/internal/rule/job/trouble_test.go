package job_test

import (
	"testing"
	"time"

	"mam.local/mam/sdk"
)

func TestAnErrorThatEndedAnEarlierTurnIsNoTroubleOfTheNextJob(t *testing.T) {
	for name, c := range map[string]struct {
		after      time.Duration
		full, want bool
	}{
		"an earlier error":           {after: -time.Minute},
		"its own":                    {after: time.Second, want: true},
		"a context that filled then": {after: -time.Minute, full: true, want: true},
	} {
		j, look := running(), showing(sdk.StateAPIError, "")
		j.Created = j.Now.Wall
		look.TurnEnded, look.Since, look.ContextFull = true, j.Created.Add(c.after), c.full
		j.Judge(look, typed, time.Hour)
		if got := j.Trouble.State != ""; got != c.want {
			t.Errorf("%s: %+v", name, j.Trouble)
		}
	}
}
