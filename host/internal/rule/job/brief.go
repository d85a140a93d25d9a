package job

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"mam.local/mam/host/internal/ground/text"
)

// Where a job's files are, below its session's folder.
const (
	Mailboxes  = ".mam/jobs"
	BriefFile  = "brief.md"
	ResultFile = "result.md"
)

// Mailbox returns the path of the job's mailbox.
func (j Job) Mailbox() string { return path.Join(j.Folder, Mailboxes, string(j.ID)) }

// CheckPrompt refuses what no agent could read as a task.
func CheckPrompt(prompt []byte) error {
	switch {
	case len(prompt) > MaxPrompt:
		const advice = "put the material in a file, and name the file in the prompt"
		return fmt.Errorf("the prompt is over the limit of %d MiB: %s", MaxPrompt>>20, advice)
	case !utf8.Valid(prompt) || bytes.IndexByte(prompt, 0) >= 0:
		return errors.New("the prompt is not UTF-8 text: save it as UTF-8 and submit it again")
	case TitleOf(prompt) == "":
		return errors.New("the prompt is empty: say what the agent should do")
	}
	return nil
}

// TitleOf returns the beginning of a prompt, for listings.
func TitleOf(prompt []byte) string {
	for line := range bytes.Lines(bytes.TrimPrefix(prompt, []byte("\uFEFF"))) {
		line = bytes.TrimSpace(line)
		if title := text.Line(string(line[:min(len(line), 4<<10)]), 80); title != "" {
			return title
		}
	}
	return ""
}

// Brief tells any model what to do and how to report. The prompt comes last, byte for byte.
func (j Job) Brief(mam string, prompt []byte) []byte {
	report := fmt.Sprintf("    %s report %s", text.Quote(mam), text.Quote(j.Mailbox()))
	result := path.Join(j.Mailbox(), ResultFile)
	unclear := "If you cannot go on without an answer, ask as below and end your turn. " +
		"You will be told where the answer is.\n\n" +
		report + ` question --detail "your question"`
	if j.Unattended {
		unclear = "Nobody is there to answer questions. " +
			"If something is unclear, state your assumption in your answer and go on."
	}
	lines := []string{
		fmt.Sprintf("# Job %s", j.ID),
		"",
		fmt.Sprintf("Do the task at the end of this file, within %s. ", j.Allowance()) +
			"Whoever sent it does not see your screen: they get only what you report.",
		"Relative paths begin in the folder " + j.Folder + ". If an earlier job left you elsewhere, go back there.",
		"Run each command below exactly as written, on its own. They work from any folder.",
		"",
		"1. Before anything else, run:",
		"",
		report + " started",
		"",
		fmt.Sprintf("2. Do the task. Write your full answer to the file %s", result),
		"   If you may not write there, write it where you may, and name that file after --file instead.",
		"",
		"3. End the job, once. If you did the task:",
		"",
		report + ` completed --detail "one-line summary" --file ` + text.Quote(result),
		"",
		"   If you could not:",
		"",
		report + ` error --detail "what went wrong"`,
		"",
		"If you need more time, ask for it in seconds:",
		"",
		report + " progress --detail " + ExtendRequest + "600",
		"",
		unclear,
		"",
		"## Task",
		"",
		"",
	}
	return append([]byte(strings.Join(lines, "\n")), prompt...)
}
