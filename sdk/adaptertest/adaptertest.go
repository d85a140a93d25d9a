// Package adaptertest is the conformance suite for adapters. It runs a plugin's
// binary as mam does, over gRPC and in the sandbox, against scratch homes, so
// the plugin may be written in any language. It never runs the agent.
//
// [Check] returns the results, and [Run] reports them to a Go test. Either way
// the program must call sandbox.Main first, in main or TestMain. Most checks
// need a [Fixture], which says how the agent stores a conversation; without one
// they are skipped.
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
}

type check struct {
	name  Name
	run   func(*trial)
	needs []need
}

// A need returns what a trial lacks, or nothing.
type need func(*trial) string

var checks = []check{
	{"description", checkDescription, nil},
	{"missing-home", checkMissingHome, nil},
	{"launch", checkLaunch, nil},
	{"resume", checkResume, []need{anID}},
	{"garbage-panes", checkGarbagePanes, nil},
	{"malformed-ids", checkMalformedIDs, nil},
	{"command-line", checkCommandLine, []need{anID}},
	{"stored", checkStored, []need{conversations}},
	{"no-guessing", checkNoGuessing, []need{conversations}},
	{"letter-case", checkLetterCase, []need{conversations, uuidIDs}},
	{"unreadable", checkUnreadable, []need{conversations}},
	{"repeatable", checkRepeatable, []need{conversations}},
	{"purge-whole", checkPurgeWhole, []need{conversations, purging}},
	{"purge-neighbours", checkPurgeNeighbours, []need{conversations, purging}},
	{"evidence-last", checkEvidenceLast, []need{conversations, purging}},
	{"linked-folder", checkLinkedFolder, []need{conversations, purging}},
	{"linked-leaf", checkLinkedLeaf, []need{conversations, purging}},
	{"live-pid", checkLivePID, []need{conversations, holders}},
	{"dead-pid", checkDeadPID, []need{conversations, holders}},
	{"reused-pid", checkReusedPID, []need{conversations, startTimes}},
	{"unjudgeable-record", checkUnjudgeableRecord, []need{conversations, startTimes}},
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
		return []Result{{Name: checks[0].name, Status: Failed, Detail: err.Error()}}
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

func conversations(t *trial) string {
	return unless(len(t.fixture.Conversation) > 0, "it needs a fixture with a conversation")
}

func holders(t *trial) string {
	return unless(len(t.fixture.Holder) > 0, "it needs a fixture with a holder")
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
