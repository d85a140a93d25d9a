package claude

import (
	"strings"

	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// speaker returns the record of the process that holds what a pane shows. Once a conversation has moved to the
// background, that is a worker of the daemon's, and the pane's own record keeps the old id and says idle.
func (c config) speaker(own process) process {
	if own.ParkedJobID == "" {
		return own
	}
	names, _ := record.Names(c.path(sessions)) // The pane's own record was just read there.
	// A killed worker leaves its record, and its successor writes another.
	var latest holder.Millis
	speaker := own
	for _, name := range names {
		if !strings.HasSuffix(name, ".json") {
			continue
		}
		worker, err := record.Read[process](c.path(sessions, name))
		if err == nil && worker.JobID == own.ParkedJobID && uuids.Valid(worker.SessionID) &&
			worker.StartedAt >= latest {
			speaker, latest = worker, worker.StartedAt
		}
	}
	if latest == 0 {
		// When the pane took up the old id says nothing of where the new one began.
		speaker.SessionID, speaker.SessionSince = c.latestID(own.Cwd, own.SessionID), 0
	}
	return speaker
}
