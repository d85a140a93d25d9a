package holder_test

import (
	"strings"
	"testing"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
)

func TestAnUnrecordedProcessIsDoubtedUnlessItIsRuledOut(t *testing.T) {
	agent := []string{"agent", "--resume", "xyz"}
	for name, c := range map[string]struct {
		folder  string
		process sdk.Process
		held    sdk.ConversationID
		want    sdk.Answer
	}{
		"in the folder":         {"/a", sdk.Process{Argv: agent, Folder: "/a"}, "", sdk.Unknown},
		"the caller":            {"/a", sdk.Process{Argv: agent, Folder: "/a", Caller: true}, "", sdk.Unknown},
		"in another folder":     {"/a", sdk.Process{Argv: agent, Folder: "/ab"}, "", sdk.No},
		"in an unread folder":   {"/a", sdk.Process{Argv: agent}, "", sdk.Unknown},
		"no folder is recorded": {"", sdk.Process{Argv: agent, Folder: "/b"}, "", sdk.Unknown},
		"another program":       {"/a", sdk.Process{Argv: []string{"vi", "agent"}, Folder: "/a"}, "", sdk.No},
		"proven on another":     {"/a", sdk.Process{Argv: agent, Folder: "/a", Parent: 1}, "xyz", sdk.No},
		"proven on this one":    {"/a", sdk.Process{Argv: agent, Folder: "/a", Parent: 1}, "abc", sdk.Yes},
		"its own parent":        {"/a", sdk.Process{Argv: agent, Folder: "/a", Parent: 2}, "xyz", sdk.Unknown},
	} {
		c.process.PID = 2
		search := holder.NewSearch(sdk.ConversationRequest{
			ID: "abc", Processes: []sdk.Process{{PID: 1}, c.process}, Held: map[int]sdk.ConversationID{1: c.held},
		}, false)
		search.Unrecorded(c.folder, func(p sdk.Process) bool { return holder.Runs(p, "agent") })
		if use := search.Use(); use.InUse != c.want || c.want != sdk.No && len(use.Holders) != 1 {
			t.Errorf("%s: got %+v, want %s", name, use, c.want)
		}
	}
}

func TestAProgramIsKnownByItsNameOrItsScript(t *testing.T) {
	for line, want := range map[string]bool{
		"agent": true, "/bin/agent.exe -s x": true, "node --no-warnings /bin/agent": true,
		"/v/python3.12 -m agent": true, "Python /v/agent": true,
		"": false, "node": false, "less agent": false, "sh -c agent": false, "node other agent": false,
		"mam-plugin-agent": false, "agents": false,
	} {
		if got := holder.Runs(sdk.Process{Argv: strings.Fields(line)}, "agent"); got != want {
			t.Errorf("%q: got %t", line, got)
		}
	}
}
