package job

import (
	"fmt"
	"strings"
)

// Bereft reports whether the job has ended only because its agent had gone, with nobody having stopped it.
func (j Job) Bereft() bool {
	// One that was still queued, or whose session had been recorded as exited, has no label of its own for that.
	return j.Label == AgentExited ||
		j.Status == Cancelled && strings.HasPrefix(j.Detail, fmt.Sprintf("the agent of %s has exited", j.To))
}
