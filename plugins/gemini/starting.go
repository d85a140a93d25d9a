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
	"mam.local/mam/sdk/screen"
)

const (
	includeFlag = "--include-directories="
	// startUp is how long gemini may show an input box that is about to go away again.
	startUp = 30 * time.Second
)

var (
	trustOff = regexp.MustCompile(`"folderTrust"\s*:\s*\{\s*"enabled"\s*:\s*false`)
	// message is the beginning of an answer, an error, a call of a tool, or a line of mam's.
	message = regexp.MustCompile(`^(?:✦|✕|[│ ] ✓| ?> Job) `)
)

// premature reports whether a job that was typed into the input box now would be lost, or would answer a dialog.
func premature(home sdk.Home, pane sdk.Pane) bool {
	if len(pane.Processes) == 0 || time.Since(pane.Processes[0].Started) > startUp {
		return false
	}
	argv := pane.Processes[0].Argv
	isMessage := func(row screen.Row) bool { return message.MatchString(row.Text) }
	// It drops its input while it loads a conversation.
	loads := slices.Contains(argv, "--resume") && !slices.ContainsFunc(screen.Parse(pane.Screen), isMessage)
	return loads || willAsk(home, argv)
}

// willAsk reports whether it has yet to ask about a folder that is added to its workspace.
func willAsk(home sdk.Home, argv []string) bool {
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
		below, err := filepath.Rel(folder, strings.TrimPrefix(argv[i], includeFlag))
		if err == nil && filepath.IsLocal(below) {
			return false
		}
	}
	return !trustOff.Match(settings)
}
