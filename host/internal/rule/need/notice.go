package need

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/task"
)

// Notice is an event on its way to the person, with the need or the run's end that it tells of, if any.
type Notice struct {
	job.Notice
	Need Record `json:"need,omitzero"`
	Run  RunEnd `json:"run,omitzero"`
}

// RunEnded is the event of a run's end.
const RunEnded job.Kind = "run_ended"

// RunEnd is how a run has left its backlog.
type RunEnd struct {
	// Outcome is done, failed or open, as `mam task wait` exits 0, 6 or 7.
	Outcome string              `json:"outcome"`
	Branch  string              `json:"branch"`
	Counts  map[task.Status]int `json:"counts"`
}

// EndOf sums up a run that has ended.
func EndOf(run task.Run, board *task.Board) RunEnd {
	outcomes := map[task.Outcome]string{task.Done: "done", task.Short: "failed", task.Open: "open"}
	end := RunEnd{Outcome: outcomes[board.Outcome()], Branch: run.Orders.Into, Counts: map[task.Status]int{}}
	for t := range board.All() {
		end.Counts[t.Status]++
	}
	return end
}

func (e RunEnd) String() string {
	counts := []string{fmt.Sprintf("%d merged", e.Counts[task.Merged])}
	for _, status := range slices.Sorted(maps.Keys(e.Counts)) {
		if status != task.Merged {
			counts = append(counts, fmt.Sprintf("%d %s", e.Counts[status], status))
		}
	}
	return fmt.Sprintf("the run into %s has ended: %s", e.Branch, strings.Join(counts, ", "))
}

// Aim returns a record's remedy as a command that works from any folder.
func (r Record) Aim() string {
	if r.Kind == ForYou { // it names its mailbox, and takes no other flag
		return "mam " + r.Remedy
	}
	return fmt.Sprintf("mam --workspace %s %s", text.Quote(r.Workspace), r.Remedy)
}

// Answers lists the commands that answer a need, or else the one that deals with it.
func (r Record) Answers() []string {
	if r.Answerable() {
		return r.Commands()
	}
	return []string{r.Aim()}
}

// longestNews is as many characters as a phone shows, and longestLine as many bytes as a push message holds.
const longestNews, longestLine = 500, 4000

// Text says it all in one line, for a phone.
func (n Notice) Text() string {
	e, r := n.Event, n.Need
	switch {
	case n.Run.Outcome != "":
		return text.Line(n.Run.String(), longestNews)
	case r.ID == 0:
		news := strings.TrimPrefix(job.Status(e.Kind).With(e.Data.Label)+": ", string(job.Progress)+": ") + e.Detail
		return text.Line(fmt.Sprintf("%s, job %s: %s", n.Session, cmp.Or(e.JobID, "-"), news), longestNews)
	}
	// Whoever allows a command has to see where its lines break, and whether there is more of it.
	asked := []rune(strings.ReplaceAll(text.EscapeJSON(strings.TrimSpace(r.Detail)), "\n", " ⏎ "))
	if len(asked) > longestNews {
		asked = append(asked[:longestNews], []rune("… (cut short: `mam answer` shows it all)")...)
	}
	line := fmt.Sprintf("%s (%s): %s → %s", r.Name(), r.Kind, string(asked), strings.Join(r.Answers(), "  or  "))
	return text.Beginning(strings.ReplaceAll(text.Clean(line), "\n", " "), longestLine)
}
