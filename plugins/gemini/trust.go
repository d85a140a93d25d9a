package gemini

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

const (
	includeFlag = "--include-directories="
	// asksWithin is how long after its start gemini may ask about a folder that is added to its workspace.
	asksWithin = 30 * time.Second
)

var trustOff = regexp.MustCompile(`"folderTrust"\s*:\s*\{\s*"enabled"\s*:\s*false`)

// willAsk reports whether that question is yet to come. It comes a moment after the input box,
// where the Enter of a job would answer it.
func willAsk(home sdk.Home, pane sdk.Pane) bool {
	if len(pane.Processes) == 0 || time.Since(pane.Processes[0].Started) > asksWithin {
		return false
	}
	argv := pane.Processes[0].Argv
	i := slices.IndexFunc(argv, func(arg string) bool { return strings.HasPrefix(arg, includeFlag) })
	if i < 0 || slices.Contains(argv, "--sandbox=false") && slices.Contains(argv, "--skip-trust") {
		return false
	}
	// Where these cannot be read, it only takes longer to start.
	settings, _ := os.ReadFile(home.Roots[settingsRoot])
	trusted, _ := record.Read[map[string]string](home.Roots[trustRoot])
	for folder, trust := range trusted {
		if trust == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		// One that the user has refused draws no question either.
		if below, err := filepath.Rel(folder, strings.TrimPrefix(argv[i], includeFlag)); err == nil && filepath.IsLocal(below) {
			return false
		}
	}
	return !trustOff.Match(settings)
}
