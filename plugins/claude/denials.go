package claude

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/hooks"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

const (
	// mostSubagents is how many sub-agents' transcripts are read, the latest first.
	mostSubagents = 8
	unknownTool   = "a tool"
)

// toolLine is a line of a transcript that calls a tool, or holds its result.
type toolLine struct {
	Timestamp time.Time
	Message   struct {
		Content []struct {
			ID, Name string
			Input    json.RawMessage
			Answers  string `json:"tool_use_id"`
			IsError  bool   `json:"is_error"`
			Content  text
		}
	}
	PermissionDecision struct{ Decision, Source, ReasonType string }
}

// byPolicy leaves out what a person refused at a dialog. Older versions record only the words.
func (l toolLine) byPolicy(words string) bool {
	d := l.PermissionDecision
	if d.Decision == "" {
		return strings.HasPrefix(words, "Permission to use ") && strings.Contains(words, "has been denied")
	}
	return d.Decision == "reject" && (!strings.HasPrefix(d.Source, "user") || d.ReasonType == "rule") &&
		!strings.HasPrefix(words, "The user doesn't want") && words != hooks.Refusal
}

// denials reads a conversation's and its sub-agents'. What cannot be read shows none.
func (c config) denials(pane sdk.Pane, id sdk.ConversationID) []sdk.Denial {
	if !uuids.Valid(id) {
		return nil
	}
	transcript, _ := c.findTranscript(pane.Folder, id)
	if transcript == "" {
		return nil
	}
	denials := readDenials(transcript, pane)
	for _, path := range latestSubagents(filepath.Join(strings.TrimSuffix(transcript, transcriptSuffix), "subagents")) {
		denials = append(denials, readDenials(path, pane)...)
	}
	return record.Latest(denials)
}

func latestSubagents(folder string) []string {
	names, _ := record.Names(folder)
	var paths []string
	written := map[string]time.Time{}
	for _, name := range names {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && strings.HasSuffix(name, transcriptSuffix) {
			paths, written[path] = append(paths, path), info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return written[b].Compare(written[a]) })
	return paths[:min(len(paths), mostSubagents)]
}

// readDenials goes backward, so it meets a result first, and then the call that names the attempt.
func readDenials(path string, pane sdk.Pane) []sdk.Denial {
	var denials []sdk.Denial
	unnamed := map[string]int{}
	record.Lately(path, pane, func(line []byte) bool {
		failed := bytes.Contains(line, []byte(`"is_error":true`))
		var l toolLine
		if !failed && (len(unnamed) == 0 || !bytes.Contains(line, []byte(`"tool_use"`))) ||
			json.Unmarshal(line, &l) != nil {
			return true
		}
		for _, block := range l.Message.Content {
			if i, wanted := unnamed[block.ID]; wanted {
				denials[i].What = record.Attempt(block.Name, block.Input, pane.Folder)
				delete(unnamed, block.ID)
			}
			if words := string(block.Content); block.IsError && l.byPolicy(words) {
				unnamed[block.Answers] = len(denials)
				denial := sdk.Denial{ID: block.Answers, At: l.Timestamp, What: unknownTool, Reason: reasonIn(words)}
				denials = append(denials, denial)
			}
		}
		return len(denials) < sdk.MaxDenials || len(unnamed) > 0
	})
	if !record.Thorough(pane) {
		// The call lies further back, and a thorough look will name it.
		return slices.DeleteFunc(denials, func(d sdk.Denial) bool { return d.What == unknownTool })
	}
	return denials
}

// reasonIn leaves out the advice to the model that follows a reason.
func reasonIn(words string) string {
	words, _, _ = strings.Cut(words, " IMPORTANT:")
	return strings.TrimSpace(strings.NewReplacer("<tool_use_error>", "", "</tool_use_error>", "").Replace(words))
}
