package claude

import (
	"cmp"
	"context"
	"slices"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

// Discover implements [sdk.Adapter]. It goes by the process's record, since the
// command line keeps the old id after /clear.
func (Adapter) Discover(_ context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Discovery, error) {
	c, err := configOf(home)
	if err != nil {
		return nil, err
	}
	found := make([]sdk.Discovery, len(panes))
	for i, pane := range panes {
		found[i] = c.discover(pane)
	}
	return found, nil
}

func (c config) discover(pane sdk.Pane) sdk.Discovery {
	rec, argv, ok := c.agentOf(pane)
	if !ok {
		return sdk.Discovery{Origin: sdk.OriginUnknown}
	}
	var start opening
	path, err := c.findTranscript(cmp.Or(pane.Folder, rec.Cwd), rec.SessionID)
	if path != "" {
		start, err = readOpening(path)
	}
	// A transcript that cannot be read must not pass for an unused id.
	stored := start.folder != "" || path != "" && err != nil && !record.Absent(err)
	return sdk.Discovery{ID: rec.SessionID, Stored: stored, Origin: origin(rec, argv, start)}
}

func origin(rec process, argv []string, start opening) sdk.Origin {
	switch {
	case hasFlag(argv, "--resume", rec.SessionID), hasFlag(argv, "-r", rec.SessionID):
		return sdk.OriginElsewhere
	case !start.time.IsZero() && start.time.Before(rec.StartedAt.Time()):
		return sdk.OriginElsewhere
	// Claude Code refuses this flag for an id that has a transcript.
	case hasFlag(argv, "--session-id", rec.SessionID):
		return sdk.OriginHere
	// /resume changes the id too, but not in the instant in which /clear began that conversation.
	case !start.cleared.IsZero() && rec.SessionSince.Time().Sub(start.cleared).Abs() < time.Second:
		return sdk.OriginHere
	}
	return sdk.OriginUnknown
}

func hasFlag(argv []string, flag string, id sdk.ConversationID) bool {
	i := slices.Index(argv, string(id))
	return i > 0 && argv[i-1] == flag || slices.Contains(argv, flag+"="+string(id))
}
