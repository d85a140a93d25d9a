package hermes

import (
	"net/http"
	"os"
	"regexp"
	"strconv"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

var (
	// dumpName is the file that Hermes writes when it gives up on a request.
	dumpName = regexp.MustCompile(`^request_dump_(\d{8}_\d{6}_[0-9a-f]+|local-[0-9a-f]+)_.*\.json$`)
	// exhausted tells a used-up allowance from throttling, which has the same status.
	exhausted = regexp.MustCompile(`(?i)usage.limit|quota`)
	resetsAt  = regexp.MustCompile(`resets_at['"]: *(\d{10})\b`)
)

type dumpFile struct {
	path    string
	written time.Time
}

// dumpsSince returns each conversation's latest dump. What cannot be read explains nothing.
func (p profile) dumpsSince(t time.Time) map[sdk.ConversationID]dumpFile {
	dumps := map[sdk.ConversationID]dumpFile{}
	if info, err := os.Stat(p.path("sessions")); err != nil || info.ModTime().Before(t) {
		return dumps
	}
	names, _ := record.Names(p.path("sessions"))
	for _, name := range names {
		if match := dumpName.FindStringSubmatch(name); match != nil {
			id, path := sdk.ConversationID(match[1]), p.path("sessions", name)
			if info, err := os.Stat(path); err == nil && info.ModTime().After(t) &&
				info.ModTime().After(dumps[id].written) {
				dumps[id] = dumpFile{path, info.ModTime()}
			}
		}
	}
	return dumps
}

// explain sets why the turn ended. A dump with no error was made for debugging.
func (f dumpFile) explain(seen *sdk.Observation) {
	dump, err := record.Read[struct {
		Error *struct {
			Message string
			Status  int `json:"status_code"`
		}
	}](f.path)
	if err != nil || dump.Error == nil {
		return
	}
	failure := dump.Error
	seen.State, seen.Detail, seen.Since, seen.TurnEnded = sdk.StateAPIError, shorten(failure.Message), f.written, true
	switch {
	case failure.Status == http.StatusUnauthorized:
		seen.State = sdk.StateNeedsLogin
	case failure.Status == http.StatusPaymentRequired,
		failure.Status == http.StatusTooManyRequests && exhausted.MatchString(failure.Message):
		seen.State = sdk.StateLimited
		if match := resetsAt.FindStringSubmatch(failure.Message); match != nil {
			epoch, _ := strconv.ParseInt(match[1], 10, 64) // Ten digits always fit.
			seen.Until = time.Unix(epoch, 0)
		}
	}
}
