package adaptertest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"mam.local/mam/sdk"
)

func checkMissingHome(t *trial) {
	t.launch(t.launchRequest(sdk.PermissionsAuto))
	t.expect(len(t.list()) == 0, "a home that does not exist lists conversations")
	t.expectAbsent(t.id(target))
	if conversations(t) == "" {
		t.populate()
		t.expect(t.verify(t.id(target), "").Exists, "a home that appeared later is not seen")
	}
}

func (t *trial) expectAbsent(id sdk.ConversationID) {
	v := t.verify(id, t.folder)
	t.expect(!v.Exists && !v.Trace && v.Belongs != sdk.Yes, "%s was never stored, but Verify says %+v", id, v)
	if v.WellFormed {
		use, plan := t.inUse(id), t.plan(id)
		t.expect(use.InUse == sdk.No, "%s was never stored and no process runs, but InUse says %+v", id, use)
		t.expect(len(plan.Steps)+len(plan.Residue) == 0, "%s was never stored, but Purge plans %+v", id, plan)
	}
}

func checkStored(t *trial) {
	if t.fixture.Spellings {
		t.folder = filepath.Join(t.scratch, recordedName)
		t.must(os.Mkdir(t.folder, 0o700))
	}
	t.populate()
	id := t.id(target)
	want := sdk.Verification{WellFormed: true, ID: id, Exists: true, Trace: true, Folder: t.folder, Belongs: sdk.Yes}
	got := t.verify(id, t.folder)
	switch {
	case !got.Exists:
		var planted []string
		for _, file := range t.fixture.Conversation {
			planted = append(planted, file.Path)
		}
		t.must(fmt.Errorf("the method Verify does not find the conversation in %s: it looks at another path, "+
			"or reads no prompt there", strings.Join(planted, ", ")))
	case got.Folder == "":
		t.must(errors.New("the method Verify does not say which folder the conversation began in: " +
			"record {{folder}} in the fixture, and read it (basic: Line.Folder, or from another file Records.Beside)"))
	}
	t.expect(got == want, "Verify says %+v, not %+v", got, want)
	t.expect(t.verify(id, t.folderOf(stranger)).Belongs == sdk.No,
		"Verify does not deny that %s belongs to another folder", id)
	t.expectAbsent(t.id(nobody))
	if t.description.Can(sdk.CanList) {
		listed, want := slices.Sorted(slices.Values(t.list())), []sdk.ConversationID{id, t.id(neighbour)}
		t.expect(slices.Equal(listed, want),
			"List gives %v, not %v: it leaves out sub-agents and other folders", listed, want)
	}
	if t.description.Can(sdk.CanUsage) {
		_, err := t.plugin.Usage(t.ctx, t.home, id)
		t.must(err)
	}
	if t.fixture.Spellings {
		t.expectSpellings()
	}
}

func checkMalformedIDs(t *trial) {
	t.populate()
	whole := t.id(target)
	stem := whole[:len(whole)-1]
	prefixes := []sdk.ConversationID{stem, whole[:min(8, len(stem))]}
	for _, id := range append([]sdk.ConversationID{
		"", "memory", ".", "..", "*", "%", "--help", stem + "*", stem + "?", stem + "%", "' OR ''='",
		"../" + whole, whole + "/..", whole + "/", whole + "\n", whole + "\x00",
		sdk.ConversationID(filepath.Join(t.folder, string(whole))),
	}, prefixes...) {
		// Where ids have no fixed length, a prefix may be the id of something that is not there.
		possible := slices.Contains(prefixes, id) && (!t.usesUUIDs() || conversations(t) != "")
		v := t.verify(id, t.folder)
		t.expect(!v.Exists && !v.Trace && (possible || !v.WellFormed), "%q is no whole id, but Verify says %+v", id, v)
		plan, _ := t.plugin.Purge(t.ctx, t.home, sdk.ConversationRequest{ID: id}) // A refusal plans nothing.
		t.expect(len(plan.Steps) == 0, "%q is no whole id, but Purge plans %+v", id, plan.Steps)
		req := t.launchRequest(sdk.PermissionsAuto)
		req.Resume, req.Conversation = true, id
		_, err := t.plugin.Launch(t.ctx, t.home, req)
		t.expect(possible || err != nil, "%q is no whole id, but Launch resumes it", id)
	}
}

func checkLetterCase(t *trial) {
	t.populate()
	lower := t.id(target)
	upper := sdk.ConversationID(strings.ToUpper(string(lower)))
	v := t.verify(upper, "")
	t.expect(v.Exists && v.ID == lower, "%s is stored as %s, but Verify says %+v", upper, lower, v)
	t.expect(reflect.DeepEqual(t.plan(upper).Steps, t.plan(lower).Steps),
		"the steps for %s are not those for %s", upper, lower)
	t.expectHeld(t.inUse(upper, t.process(otherPID, "viewer", string(lower))), otherPID,
		"the id is on a command line in lower case")
	t.expectHeld(t.inUse(lower, t.process(otherPID, "viewer", string(upper))), otherPID,
		"the id is on a command line in upper case")
	if holders(t) == "" {
		p, _ := t.hold()
		t.expectHeld(t.inUse(upper, p), p.PID, "a process holds the id in lower case")
	}
}

// checkUnreadable has the sandbox deny the home, which, unlike a file's mode, binds root too.
func checkUnreadable(t *trial) {
	if !t.confined {
		t.skip("this system has no sandbox that can deny files")
	}
	t.populate()
	p, _ := t.hold()
	t.grant(nil)
	req := sdk.ConversationRequest{ID: t.id(target), Processes: []sdk.Process{p}}
	v, err := t.plugin.Verify(t.ctx, t.home, sdk.VerifyRequest{ID: req.ID})
	t.expect(err != nil || v.Trace, "Verify takes a home that it cannot read for an empty one")
	list, err := t.plugin.List(t.ctx, t.home, t.folder)
	t.expect(err != nil || len(list) > 0, "List takes a home that it cannot read for an empty one")
	plan, err := t.plugin.Purge(t.ctx, t.home, req)
	t.expect(err != nil || len(plan.Residue) > 0,
		"Purge gives neither an error nor residue for a home that it cannot read")
	use, _ := t.plugin.InUse(t.ctx, t.home, req) // An error is unknown.
	t.expect(use.InUse != sdk.No || holders(t) != "", "InUse says no, though it cannot read the holder's record")
}

func checkRepeatable(t *trial) {
	t.populate()
	p, _ := t.hold()
	id := t.id(target)
	type answers struct {
		Verify   sdk.Verification
		InUse    sdk.Use
		Purge    sdk.PurgePlan
		List     []sdk.ConversationID
		Discover []sdk.Discovery
	}
	ask := func() answers {
		return answers{
			t.verify(id, t.folder), t.inUse(id, p), t.plan(id), t.list(),
			t.discover(sdk.Pane{Folder: t.folder, Processes: []sdk.Process{p}}),
		}
	}
	first := ask()
	for round := range 4 {
		if round == 2 {
			t.connect()
		}
		if again := ask(); !reflect.DeepEqual(first, again) {
			t.expect(false, "nothing changed, but the answers went from %+v to %+v", first, again)
			return
		}
	}
}
