// Package adaptertest is the conformance suite for adapters. It runs a plugin's
// binary as mam does, over gRPC and in the sandbox, against scratch homes, so
// the plugin may be written in any language. It never runs the agent.
//
// [Check] returns the results, and [Run] reports them to a Go test. Either way
// the program must call sandbox.Main first, in main or TestMain. Most checks
// need a part of a [Fixture], which holds the agent's screens and says how it stores
// a conversation. Without that part, or the capability, they are skipped.
package adaptertest

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/client"
)

// Name names a check.
type Name string

// Status is how a check ended.
type Status string

// A check is skipped when the fixture, the adapter or the system lacks what it needs.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Result is the outcome of one check.
type Result struct {
	Name   Name   `json:"name"`
	Status Status `json:"status"`
	// Detail has a line for each fault, or says why the check was skipped.
	Detail string `json:"detail,omitempty"`
	// Change names, for a check that has failed, the methods and the parts of the fixture that it rests on.
	Change string `json:"change,omitempty"`
}

type check struct {
	name  Name
	run   func(*trial)
	needs []need
	// change is the [Result.Change].
	change string
}

// A need returns what a trial lacks, or nothing.
type need func(*trial) string

// What each check rests on. The fields of package basic are in brackets.
const (
	describing  = "the method Describe"
	launching   = "the method Launch (basic: "
	looking     = "the method Verify or List (basic: Records.Transcripts, Read), or the fixture's conversation/"
	planning    = "the method Purge (basic: Records.Parts, Shared), or in the fixture conversation/ or delete/"
	holding     = "the method InUse or Discover (basic: Records.Holds), or the fixture's holder/"
	unguessable = "the method Discover, which must answer only with proof (basic: Records.Read)"
)

// stored is the check that those after it rest on.
const stored Name = "stored"

var checks = []check{
	{"description", checkDescription, nil, describing + ", or the optional method that it declares"},
	{"missing-home", checkMissingHome, nil, looking + ". Launch, InUse and Purge must work with no home too"},
	{"launch", checkLaunch, nil, launching + "NewArgs, ModelArgs, Adjust)"},
	{"keys", checkKeys, nil, launching + "Keys)"},
	{"resume", checkResume, []need{anID}, launching + "ResumeArgs), or the id in fixture.json"},
	{"screens", checkScreens, []need{screens}, "the method Observe (basic: Ready, Rules), or the screen's name"},
	{"garbage-panes", checkGarbagePanes, nil, "the method Observe (basic: Ready, Rules), or " + unguessable},
	{"malformed-ids", checkMalformedIDs, nil, "how Verify, Purge and Launch check an id (basic: Records.ID)"},
	{"command-line", checkCommandLine, []need{anID}, "the method InUse, which can begin with holder.NewSearch"},
	{stored, checkStored, []need{conversations}, looking},
	{"no-guessing", checkNoGuessing, []need{conversations}, unguessable},
	{"follows-pointer", checkFollowsPointer, []need{conversations, noID}, unguessable + ", or conversation/"},
	{"letter-case", checkLetterCase, []need{conversations, uuidIDs}, "how Verify, Purge and InUse compare ids"},
	{"unreadable", checkUnreadable, []need{conversations}, "Verify, List, Purge or InUse, to return its error"},
	{"repeatable", checkRepeatable, []need{conversations}, "Verify, InUse, Purge, List or Discover: sort its lists"},
	{"purge-whole", checkPurgeWhole, []need{conversations, purging}, planning},
	{"purge-neighbours", checkPurgeNeighbours, []need{conversations, purging}, planning},
	{"evidence-last", checkEvidenceLast, []need{conversations, purging}, "the order of the steps in " + planning},
	{"linked-folder", checkLinkedFolder, []need{conversations, purging}, planning},
	{"linked-leaf", checkLinkedLeaf, []need{conversations, purging}, planning},
	{"live-pid", checkLivePID, []need{conversations, holders}, holding},
	{"dead-pid", checkDeadPID, []need{conversations, holders}, holding},
	{"reused-pid", checkReusedPID, []need{conversations, startTimes}, holding},
	{"unjudgeable-record", checkUnjudgeableRecord, []need{conversations, startTimes}, holding},
}

// Check runs the named checks, or all of them, on the plugin at binary. The zero
// Fixture stands for none. A plugin that cannot describe itself fails once.
func Check(ctx context.Context, binary string, fixture Fixture, only ...Name) []Result {
	for _, name := range only {
		if !slices.ContainsFunc(checks, func(c check) bool { return c.name == name }) {
			return []Result{{Name: name, Status: Failed, Detail: "there is no such check"}}
		}
	}
	s, err := describe(ctx, binary, fixture)
	if err != nil {
		const change = describing + ", or how the program starts: see docs/reference/protocol.md"
		return []Result{{Name: checks[0].name, Status: Failed, Detail: err.Error(), Change: change}}
	}
	chosen := slices.DeleteFunc(slices.Clone(checks), func(c check) bool {
		return len(only) > 0 && !slices.Contains(only, c.name)
	})
	results := make([]Result, len(chosen))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range chosen {
		group.Go(func() error {
			results[i] = s.try(ctx, c)
			return nil
		})
	}
	_ = group.Wait() // Failures are in the results.
	if i := slices.IndexFunc(results, func(r Result) bool { return r.Name == stored && r.Status == Failed }); i >= 0 {
		for j := i + 1; j < len(results); j++ {
			if results[j].Status == Failed {
				results[j].Change = "first what the check stored names, and only then " + results[j].Change
			}
		}
	}
	return results
}

// subject is the plugin under test.
type subject struct {
	binary      string
	description sdk.Description
	fixture     Fixture
	// confined says whether this system's sandbox denies files.
	confined bool
}

func describe(ctx context.Context, binary string, fixture Fixture) (s subject, err error) {
	s.fixture = fixture
	s.binary, err = filepath.Abs(binary)
	if err != nil {
		return s, err
	}
	plugin := client.New(client.Config{Path: s.binary, Timeout: callTimeout})
	defer plugin.Close()
	s.description, err = plugin.Describe(ctx)
	if err != nil {
		return s, err
	}
	level, err := plugin.Level(ctx)
	s.confined = level.Landlock > 0 || level.Seatbelt
	return s, err
}

func (s subject) try(ctx context.Context, c check) Result {
	t := &trial{subject: s, ctx: ctx}
	done := make(chan struct{})
	// A goroutine of its own lets a trial stop at any depth, as a test does.
	go func() {
		defer close(done)
		defer t.close()
		t.open()
		for _, lacks := range c.needs {
			if reason := lacks(t); reason != "" {
				t.skip(reason)
			}
		}
		c.run(t)
	}()
	<-done
	switch {
	case len(t.faults) > 0:
		return Result{
			Name: c.name, Status: Failed, Detail: strings.ReplaceAll(strings.Join(t.faults, "\n"), t.scratch+"/", ""),
			Change: c.change,
		}
	case t.skipped != "":
		return Result{Name: c.name, Status: Skipped, Detail: t.skipped}
	default:
		return Result{Name: c.name, Status: Passed}
	}
}

func unless(met bool, reason string) string {
	if met {
		return ""
	}
	return reason
}

func screens(t *trial) string {
	return unless(len(t.fixture.Screens) > 0, "it needs a fixture with screens/, which mam explain --save fills")
}

func noID(t *trial) string {
	return unless(t.launch(t.launchRequest(sdk.PermissionsAuto)).Conversation == "", "the agent takes an id at launch")
}

func conversations(t *trial) string {
	if !t.description.SeesRecords() {
		return "the adapter reads no records"
	}
	return unless(len(t.fixture.Conversation) > 0, "it needs a fixture with a conversation/")
}

func holders(t *trial) string {
	return unless(len(t.fixture.Holder) > 0, "it needs a fixture with a holder/")
}

func startTimes(t *trial) string {
	timed := slices.ContainsFunc(t.fixture.Holder, func(f File) bool { return strings.Contains(f.Text, "{{start") })
	return unless(timed, "it needs a fixture whose holder records its start time")
}

func purging(t *trial) string {
	return unless(t.description.Can(sdk.CanPurge), "the adapter does not purge")
}

func uuidIDs(t *trial) string { return unless(t.usesUUIDs(), "the agent's ids are not UUIDs") }

func anID(t *trial) string {
	known := len(t.fixture.Conversation) > 0 || t.verify(t.id(target), "").WellFormed
	return unless(known, fmt.Sprintf("it needs a fixture with the form of an id, since %s is none", t.id(target)))
}
