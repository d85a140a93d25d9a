package adaptertest

import (
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
)

func (t *trial) expectHeld(use sdk.Use, pid int, situation string) {
	named := slices.ContainsFunc(use.Holders, func(h sdk.Holder) bool { return h.PID == pid && h.Reason != "" })
	t.expect(use.InUse == sdk.Yes && named,
		"%s, but InUse says %+v, not yes with pid %d and a reason", situation, use, pid)
}

func (t *trial) expectFree(use sdk.Use, situation string) {
	t.expect(use.InUse == sdk.No, "%s, but InUse says %+v", situation, use)
}

func checkCommandLine(t *trial) {
	t.populate()
	id := t.id(target)
	t.expectHeld(t.inUse(id, t.process(otherPID, "viewer", "--open="+string(id))), otherPID,
		"the id is on a command line")
	t.expectFree(t.inUse(id, t.process(otherPID, "viewer", string(t.id(neighbour)))),
		"only another id is on a command line")
	caller := t.process(otherPID, "mam", "conversation", "purge", string(id))
	caller.Caller = true
	t.expectFree(t.inUse(id, caller), "only the caller has the id on its command line")
	use, err := t.plugin.InUse(t.ctx, t.home, sdk.ConversationRequest{
		ID: id, Processes: []sdk.Process{t.process(otherPID, t.description.Executable)},
		Held: map[int]sdk.ConversationID{otherPID: id},
	})
	t.must(err)
	t.expectHeld(use, otherPID, "a mam session holds the conversation")
}

func checkLivePID(t *trial) {
	t.populate()
	p, records := t.hold()
	t.expectHeld(t.inUse(t.id(target), p), p.PID, "the holder lives")
	t.expect(t.inUse(t.id(neighbour), p).InUse != sdk.Yes, "the holder of one conversation is said to hold another")
	found := t.discover(
		sdk.Pane{Folder: t.folder, Processes: []sdk.Process{t.process(otherPID, t.description.Executable)}},
		sdk.Pane{Folder: t.folder, Processes: []sdk.Process{p}},
	)
	t.expect(found[0].ID == "" && found[1].ID == t.id(target),
		"only the second pane holds %s, but Discover says %+v", t.id(target), found)
	for _, r := range []role{target, neighbour} {
		// A refusal plans nothing..
		plan, _ := t.plugin.Purge(t.ctx, t.home, sdk.ConversationRequest{ID: t.id(r), Processes: []sdk.Process{p}})
		for _, path := range records {
			t.expect(!t.removes(plan, path), "the plan for %s removes %s, whose process lives", t.id(r), path)
		}
	}
}

func checkDeadPID(t *trial) {
	t.populate()
	t.hold()
	t.unlock()
	t.expectFree(t.inUse(t.id(target), t.process(otherPID, "sleep")), "the holder has died")
}

func checkReusedPID(t *trial) {
	t.populate()
	p, _ := t.hold()
	for _, offset := range []time.Duration{-time.Hour, 1500 * time.Millisecond} {
		p.Started = started.Add(offset)
		t.expectHeld(t.inUse(t.id(target), p), p.PID, "the process started "+offset.String()+" after its record")
	}
	t.unlock()
	later := t.process(p.PID, "sleep")
	later.Started = started.Add(3 * time.Second)
	t.expectFree(t.inUse(t.id(target), later), "the pid is that of a process which started 3s after the record")
	found := t.discover(sdk.Pane{Folder: t.folder, Processes: []sdk.Process{later}})
	t.expect(found[0].ID == "", "Discover believes the record of an earlier process with the same pid")
}

func checkUnjudgeableRecord(t *trial) {
	t.populate()
	before := t.snapshot()
	// Were the record judged, this process would be a later one that has the same pid.
	later := t.process(os.Getpid(), "sleep")
	later.Started = started.Add(time.Hour)
	judge := func(situation string, records []string) {
		t.unlock()
		// An error is unknown..
		use, _ := t.plugin.InUse(t.ctx, t.home, sdk.ConversationRequest{
			ID: t.id(target), Processes: []sdk.Process{later},
		})
		t.expect(use.InUse != sdk.No, "the pid lives and its record %s, but InUse says no", situation)
		for _, path := range records {
			t.must(os.RemoveAll(path))
			if text, existed := before[path]; existed {
				t.must(os.WriteFile(path, []byte(text), 0o600))
			}
		}
	}
	starts := map[string]string{
		"NaN": "NaN", "infinite": "1e999", "boolean": "true", "negative": "-1", "null": "null",
		"10^400": "1" + strings.Repeat("0", 400),
	}
	for _, name := range slices.Sorted(maps.Keys(starts)) {
		if slices.ContainsFunc(t.fixture.Holder, func(f File) bool { return strings.HasSuffix(f.Path, ".sql") }) {
			break // Not all of these can be said in SQL.
		}
		_, records := t.hold("{{start}}", starts[name], "{{start_ms}}", starts[name])
		judge("has a start time that is "+name, records)
	}
	_, records := t.hold()
	for _, path := range records {
		t.must(os.WriteFile(path, []byte(`{"pid": `), 0o600))
	}
	judge("is cut short", records)
}
