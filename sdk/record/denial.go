package record

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
)

// Attempt names a call of a tool for [sdk.Denial]: the tool, and the command, file or address in
// its JSON input. A file below folder is named from there.
func Attempt(tool string, input []byte, folder string) string {
	var in struct {
		Command, Cmd, FilePath, Path, URL string
		File                              string `json:"file_path"`
		Notebook                          string `json:"notebook_path"`
	}
	_ = json.Unmarshal(input, &in) // The tool's name will do for an input of another shape.
	file := cmp.Or(in.File, in.FilePath, in.Notebook, in.Path)
	if folder != "" {
		file = strings.TrimPrefix(file, folder+"/")
	}
	return strings.TrimSpace(tool + " " + cmp.Or(in.Command, in.Cmd, file, in.URL))
}

// Latest makes denials fit for [sdk.Observation]: in order, no more than it carries, and of bounded
// length. Of those that share an id it keeps the first.
func Latest(denials []sdk.Denial) []sdk.Denial {
	const longest = 400
	cut := func(s string) string { return string([]rune(s)[:min(longest, len([]rune(s)))]) }
	var kept []sdk.Denial
	for _, d := range denials {
		if !slices.ContainsFunc(kept, func(k sdk.Denial) bool { return k.ID == d.ID }) {
			d.What, d.Reason = cut(d.What), cut(d.Reason)
			kept = append(kept, d)
		}
	}
	slices.SortStableFunc(kept, func(a, b sdk.Denial) int { return a.At.Compare(b.At) })
	return kept[max(0, len(kept)-sdk.MaxDenials):]
}

// Thorough reports whether a look at a pane is the one after a job's ending, which has no screen and
// should find all of the job's denials. Any other must be cheap, and need only find the latest.
func Thorough(pane sdk.Pane) bool { return pane.Screen == "" }

// Lately is like [Backward], as far back as a look at this pane should search for denials.
// A file that cannot be read has no lines.
func Lately(path string, pane sdk.Pane, visit func(line []byte) bool) {
	const wholeJob, lastSteps, stale = 4 << 20, 32 << 10, 2 * time.Minute
	if Thorough(pane) {
		_ = Backward(path, wholeJob, visit)
		return
	}
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) < stale {
		_ = Backward(path, lastSteps, visit)
	}
}
