package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
)

const (
	logsFolder = "delegate_job_logs"
	logFile    = "events.ndjson"
	maxLog     = 8 << 20
	maxLines   = 10_000
)

// oldEvent is a line of a job's log. Its data is not read, because that holds the signature.
type oldEvent struct {
	JobID  string `json:"job_id"`
	Kind   string `json:"event"`
	At     moment `json:"timestamp"`
	Detail string `json:"detail"`
	// Payload is set on a line that only wraps what went over the broker.
	Payload *oldEvent `json:"payload"`
}

func readLog(old *nofollow.Dir, folder string) ([]byte, error) {
	dir, err := old.Sub(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	data, err := readText(dir, logFile, maxLog)
	if bytes.Count(data, []byte("\n")) > maxLines {
		return nil, fmt.Errorf("it has over %d lines", maxLines)
	}
	return data, err
}

// replay logs a job's old events, and returns its ending with the words of the event that reported it.
func (r *run) replay(c *job.Change, old *nofollow.Dir, o oldJob, ending job.Ending) job.Ending {
	folder := path.Join(logsFolder, strings.TrimSpace(o.ID))
	file := path.Join(folder, logFile)
	data, err := readLog(old, folder)
	if errors.Is(err, fs.ErrNotExist) || !r.note(file, "", err) {
		return ending
	}
	var last oldEvent
	for i, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		e, err := parseEvent(line, c.ID)
		if !r.note(file, fmt.Sprintf("line %d", i+1), err) || e == last {
			continue
		}
		last, c.Now.Wall = e, cmp.Or(e.At.Time, c.Now.Wall)
		kind, detail := job.Kind(strings.ToLower(text.Line(e.Kind, 40))), text.Clean(o.redact(e.Detail))
		switch {
		case kind == job.Registered: // the log begins with it already
		case kind == job.Kind(ending.Status) && ending.Detail == "":
			ending.Detail = detail
		case slices.Contains(job.Reportable, kind) && !kind.Ends():
			c.Hear(job.Event{Kind: kind, Detail: detail})
		default:
			c.Note(strings.TrimSpace(string(kind) + " " + detail))
		}
	}
	return ending
}

func parseEvent(line []byte, id job.ID) (oldEvent, error) {
	var e oldEvent
	if err := json.Unmarshal(line, &e); err != nil {
		return e, fmt.Errorf("it is not an event in JSON: %w", err)
	}
	if e.Payload != nil {
		e = *e.Payload
	}
	switch {
	case e.Kind == "":
		return e, errors.New("it names no event")
	case e.JobID != "" && !strings.EqualFold(e.JobID, string(id)):
		return e, errors.New("it is for another job")
	case len(e.Detail) > job.MaxDetail:
		return e, fmt.Errorf("its detail is over %d KiB", job.MaxDetail>>10)
	}
	return e, nil
}
