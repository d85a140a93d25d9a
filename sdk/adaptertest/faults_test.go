package adaptertest_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/adaptertest"
	"mam.local/mam/sdk/client"
	"mam.local/mam/sdk/example"
	"mam.local/mam/sdk/example/store"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/sandbox"
)

// faults are the ways in which broken differs from the example, and the check that each must fail.
var faults = map[string]struct {
	check adaptertest.Name
	says  string
}{
	"hides-path":          {"description", "would keep PATH"},
	"needs-a-home":        {"missing-home", "no such file"},
	"drops-arguments":     {"launch", "user's argument"},
	"drops-hooks":         {"launch", "not attached"},
	"cannot-answer":       {"description", "declares answer"},
	"believes-any-signal": {"garbage-panes", "is believed"},
	"resumes-afresh":      {"resume", "not passed on"},
	"no-keys-in-auto":     {"keys", "under [auto]"},
	"reads-the-hint":      {"screens", "screens/idle.ansi is read as holding the draft"},
	"loses-its-own-id":    {"follows-pointer", "Discover says"},
	"always-idle":         {"garbage-panes", "taken as idle"},
	"accepts-a-prefix":    {"malformed-ids", "Purge plans"},
	"blames-the-caller":   {"command-line", "only the caller"},
	"ignores-the-folder":  {"stored", "another folder"},
	"compares-bytes":      {"stored", "another spelling"},
	"takes-the-newest":    {"no-guessing", "is said to hold"},
	"minds-letter-case":   {"letter-case", "Verify says"},
	"denied-is-absent":    {"unreadable", "for an empty one"},
	"tells-the-time":      {"repeatable", "nothing changed"},
	"forgets-transcripts": {"purge-whole", "is left"},
	"plans-a-neighbour":   {"purge-neighbours", "not its own"},
	"evidence-first":      {"evidence-last", "is forgotten"},
	"skips-linked-folder": {"linked-folder", "no step or residue"},
	"follows-a-link":      {"linked-leaf", "follows it"},
	"plans-a-live-record": {"live-pid", "whose process lives"},
	"believes-the-dead":   {"dead-pid", "has died"},
	"ignores-pid-reuse":   {"reused-pid", "3s after"},
	"trusts-bad-records":  {"unjudgeable-record", "NaN"},
}

// Run through a link with a plugin's name, the test binary is the example with that fault.
func TestMain(m *testing.M) {
	sandbox.Main()
	if name, isPlugin := strings.CutPrefix(filepath.Base(os.Args[0]), client.Prefix); isPlugin {
		sdk.Serve(broken{fault: name})
		return
	}
	os.Exit(m.Run())
}

func pluginWith(t *testing.T, fault string) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	link := filepath.Join(t.TempDir(), client.Prefix+fault)
	if err := os.Symlink(self, link); err != nil {
		t.Fatal(err)
	}
	return link
}

type broken struct {
	example.Adapter
	fault string
}

func (b broken) Describe(ctx context.Context) (sdk.Description, error) {
	d, err := b.Adapter.Describe(ctx)
	d.Name = b.fault
	if b.fault == "hides-path" {
		d.Markers = []string{"P*"}
	}
	return d, err
}

func (b broken) Launch(ctx context.Context, home sdk.Home, req sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	switch b.fault {
	case "needs-a-home":
		if _, err := os.Stat(home.Roots["home"]); err != nil {
			return sdk.LaunchPlan{}, err
		}
	case "drops-arguments":
		req.Args = nil
	case "drops-hooks":
		req.Hook = sdk.Hook{}
	case "resumes-afresh":
		req.Resume, req.Conversation = false, ""
	}
	plan, err := b.Adapter.Launch(ctx, home, req)
	switch {
	case b.fault == "no-keys-in-auto" && req.Permissions == sdk.PermissionsAuto:
		plan.Keys = sdk.Keys{}
	case b.fault == "loses-its-own-id":
		plan.Conversation = ""
	}
	return plan, err
}

func (b broken) Observe(ctx context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Observation, error) {
	if b.fault == "always-idle" {
		return slices.Repeat([]sdk.Observation{{State: sdk.StateIdle}}, len(panes)), nil
	}
	seen, err := b.Adapter.Observe(ctx, home, panes)
	for i, pane := range panes {
		if b.fault == "reads-the-hint" {
			seen[i].Box.Text = "Type a message"
		}
		if b.fault == "believes-any-signal" && len(pane.Signals) > 0 {
			seen[i].Received = pane.Signals[0].At
		}
	}
	return seen, err
}

func (b broken) Answer(ctx context.Context, home sdk.Home, req sdk.AnswerRequest) (sdk.AnswerPlan, error) {
	if b.fault == "cannot-answer" {
		return sdk.AnswerPlan{}, sdk.ErrUnsupported
	}
	return b.Adapter.Answer(ctx, home, req)
}

func (b broken) Discover(ctx context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Discovery, error) {
	if b.fault == "takes-the-newest" {
		list, err := b.List(ctx, home, panes[0].Folder)
		return slices.Repeat([]sdk.Discovery{{ID: list[0].ID}}, len(panes)), err
	}
	if b.fault == "loses-its-own-id" {
		return make([]sdk.Discovery, len(panes)), nil
	}
	return b.Adapter.Discover(ctx, home, panes)
}

func (b broken) Verify(ctx context.Context, home sdk.Home, req sdk.VerifyRequest) (sdk.Verification, error) {
	v, err := b.Adapter.Verify(ctx, home, req)
	switch {
	case b.fault == "ignores-the-folder" && v.Exists:
		v.Belongs = sdk.Yes
	case b.fault == "compares-bytes" && v.Exists && v.Folder != req.Folder:
		v.Belongs = sdk.No
	case b.fault == "minds-letter-case" && v.ID != req.ID, b.fault == "denied-is-absent" && err != nil:
		return sdk.Verification{WellFormed: true}, nil
	}
	return v, err
}

func (b broken) InUse(ctx context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.Use, error) {
	for i := range req.Processes {
		switch b.fault {
		case "blames-the-caller":
			req.Processes[i].Caller = false
		case "ignores-pid-reuse":
			req.Processes[i].Started = time.Time{}
		}
	}
	use, err := b.Adapter.InUse(ctx, home, req)
	switch b.fault {
	case "believes-the-dead":
		if names, _ := record.Names(filepath.Join(home.Roots["home"], store.Processes)); len(names) > 0 {
			use.InUse = sdk.Yes
		}
	case "trusts-bad-records":
		if len(use.Holders) > 0 && strings.Contains(use.Holders[0].Reason, "cannot be judged") {
			use = sdk.Use{InUse: sdk.No}
		}
	}
	return use, err
}

func (b broken) Purge(ctx context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.PurgePlan, error) {
	if b.fault == "plans-a-live-record" {
		req.Processes = nil
	}
	plan, err := b.Adapter.Purge(ctx, home, req)
	root := home.Roots["home"]
	transcript := filepath.Join(root, store.Transcript(req.ID))
	add := func(pattern string) {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			plan.Steps = append(plan.Steps, sdk.Step{
				Root: "home", Path: strings.TrimPrefix(path, root+"/"), What: "transcript",
			})
			err = nil
		}
	}
	switch b.fault {
	case "accepts-a-prefix":
		if len(req.ID) == 8 {
			add(filepath.Join(root, store.Transcript(req.ID+"*")))
		}
	case "plans-a-neighbour":
		add(filepath.Join(root, store.Transcript(req.ID[:8]+"*")))
	case "follows-a-link":
		target, _ := os.Readlink(transcript)
		add(target)
	case "tells-the-time":
		plan.Steps[0].What = time.Now().String()
	case "forgets-transcripts":
		plan.Steps = nil
	case "evidence-first":
		slices.Reverse(plan.Steps)
		if len(plan.Steps) > 0 && plan.Steps[0].What != "transcript" {
			plan.Steps = nil
		}
	case "skips-linked-folder":
		if _, err := os.Readlink(filepath.Dir(transcript)); err == nil {
			return sdk.PurgePlan{}, nil
		}
	}
	return plan, err
}
