package basic_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/adaptertest"
	"mam.local/mam/sdk/basic"
	"mam.local/mam/sdk/client"
	"mam.local/mam/sdk/sandbox"
)

// smallest records nothing at all.
var smallest = basic.Agent{Name: "smallest", Command: "acme", Ready: `^acme> ?(.*)\z`}

// late takes no id at launch, has ids of its own form, and writes a conversation's file at its first answer.
var late = basic.Agent{
	Name: "late", Command: "acme", Ready: `^acme> ?(.*)\z`, ResumeArgs: []string{"--open", "{id}"},
	Records: &basic.Records{
		Home: []string{"${HOME}/.acme"}, Transcripts: []string{"chats/*/{id}.log"}, ID: `chat-[0-9]+`,
		Erasable: true, Parts: []string{"blobs/{id}"}, Shared: []string{"history"},
		Read: basic.JSON(func(line struct{ Dir, User, Model, At string }) basic.Line {
			used := sdk.Usage{OutputTokens: int64(len(line.Model))}
			return basic.Line{Folder: line.Dir, Prompt: line.User, Reply: line.Model, Stamp: line.At, Tokens: used}
		}),
	},
}

// Run through a link with a plugin's name, the test binary is that adapter.
func TestMain(m *testing.M) {
	sandbox.Main()
	for _, a := range []basic.Agent{smallest, late} {
		if filepath.Base(os.Args[0]) == client.Prefix+a.Name {
			sdk.Serve(a)
			return
		}
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func check(t *testing.T, a basic.Agent, fixture adaptertest.Fixture, only ...adaptertest.Name) []adaptertest.Result {
	self, err := os.Executable()
	must(t, err)
	link := filepath.Join(t.TempDir(), client.Prefix+a.Name)
	must(t, os.Symlink(self, link))
	return adaptertest.Check(t.Context(), link, fixture, only...)
}

// passed runs the conformance suite, and returns the checks that were not skipped.
func passed(t *testing.T, a basic.Agent, fixture adaptertest.Fixture) (names []adaptertest.Name) {
	for _, result := range check(t, a, fixture) {
		if result.Status == adaptertest.Failed {
			t.Errorf("%+v", result)
		}
		if result.Status == adaptertest.Passed {
			names = append(names, result.Name)
		}
	}
	return names
}

func TestACommandAndAPatternPassTheSuite(t *testing.T) {
	got := passed(t, smallest, adaptertest.Fixture{Screens: map[string]string{
		"idle.txt": "acme>", "Idle-Draft.txt": "acme> mine\r\n", "working.txt": "acme> go\nthinking",
	}})
	if !slices.Contains(got, "screens") || !slices.Contains(got, "command-line") || slices.Contains(got, "resume") {
		t.Errorf("passed: %s", got)
	}
}

func TestAnAgentThatChoosesItsOwnIdsPassesTheSuite(t *testing.T) {
	got := passed(t, late, adaptertest.Fixture{
		Settings: adaptertest.Settings{ID: "chat-2026{{n}}"},
		Conversation: []adaptertest.File{
			{Root: "home", Path: "chats/{{folder_key}}/{{id}}.log", Text: `{"dir":"{{folder}}","user":"{{prompt}}"}`},
			{Root: "home", Path: "blobs/{{id}}/1"},
			{Root: "home", Path: "history", Text: "{{prompt}}\n"},
		},
	})
	for _, want := range []adaptertest.Name{"follows-pointer", "resume", "purge-whole", "linked-folder"} {
		if !slices.Contains(got, want) {
			t.Errorf("%s is not among %s", want, got)
		}
	}
}

func TestAWrongFixtureIsToldFromWhatFollowsFromIt(t *testing.T) {
	const line = `{"dir":"{{folder}}","user":"{{prompt}}"}`
	for says, file := range map[string]adaptertest.File{
		"does not find the conversation in chat/w/{{id}}.log": {Root: "home", Path: "chat/w/{{id}}.log", Text: line},
		"Records.Beside": {Root: "home", Path: "chats/w/{{id}}.log", Text: `{"user":"{{prompt}}"}`},
		"below no root":  {Root: "chats", Path: "w/{{id}}.log", Text: line},
	} {
		fixture := adaptertest.Fixture{Conversation: []adaptertest.File{file}}
		fixture.ID = "chat-2026{{n}}"
		got := check(t, late, fixture, "stored", "purge-whole")
		if !strings.Contains(got[0].Detail, says) ||
			got[1].Status == adaptertest.Failed && !strings.Contains(got[1].Change, "the check stored") {
			t.Errorf("want %q, got %+v", says, got)
		}
	}
	screens := map[string]string{"busy-1.txt": "thinking", "blocked-1.txt": "acme> y/n"}
	got := check(t, smallest, adaptertest.Fixture{Screens: screens}, "screens")[0].Detail
	if !strings.Contains(got, "busy is no state") || !strings.Contains(got, `matches "acme> y/n"`) {
		t.Error(got)
	}
}

func TestADescriptionThatCannotWorkIsRefused(t *testing.T) {
	shared := *late.Records
	shared.Parts = []string{"blobs/*"}
	for says, a := range map[string]basic.Agent{
		"no pattern":          {},
		"the blocked pattern": {Ready: ">", Rules: []basic.Rule{{State: sdk.StateBlocked, Pattern: "("}}},
		"has no {id}":         {Ready: ">", Records: &shared},
		"Transcripts":         {Ready: ">", Records: &basic.Records{}},
	} {
		if _, err := a.Describe(t.Context()); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}

func TestArgumentsFollowFromTheLevelTheOptionsAndTheUsersOwn(t *testing.T) {
	a := smallest
	a.AskArgs, a.AutoArgs, a.ModeFlags = []string{"--allow={mam} {mailboxes}"}, []string{"--yes"}, []string{"--mode"}
	a.Refused = []string{"--continue"}
	a.Options = []basic.Option{{Name: "effort", Args: []string{"--effort", "{value}"}}}
	for _, c := range []struct {
		req          sdk.LaunchRequest
		effort, want string
	}{
		{sdk.LaunchRequest{MamCommand: "/m", Mailboxes: "/{id}"}, "", "--allow=/m /{id}"},
		{sdk.LaunchRequest{Permissions: sdk.PermissionsAuto, Model: "m"}, "low", "--yes --model m --effort low"},
		{sdk.LaunchRequest{Permissions: sdk.PermissionsAuto, Args: []string{"--mode=x"}}, "", "--mode=x"},
		{sdk.LaunchRequest{Args: []string{"--continue=1"}}, "", ""},
	} {
		plan, err := a.Launch(t.Context(), sdk.Home{Options: map[string]string{"effort": c.effort}}, c.req)
		if got := strings.Join(plan.Args, " "); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c.req, got, err)
		}
	}
}
