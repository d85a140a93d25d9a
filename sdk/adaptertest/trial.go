package adaptertest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/client"
	"mam.local/mam/sdk/uuids"
)

// callTimeout is generous, since speed is not what the suite judges.
const callTimeout = 20 * time.Second

// A role is one of the conversations in a scratch home. Their ids differ in one digit.
type role int

const (
	target role = iota + 1
	targetChild
	// neighbour shares the target's folder, and stranger does not.
	neighbour
	neighbourChild
	stranger
	// nobody is never planted.
	nobody
)

// trial is one check's scratch home, plugin process and findings.
type trial struct {
	subject
	ctx             context.Context
	scratch, folder string
	vars            map[string]string
	home            sdk.Home
	plugin          *client.Client
	// owners maps each planted file that is not shared to its conversation.
	owners map[string]role
	locks  []*os.File
	// assigned is an id of an adapter that reads no records, and knows only those that it has made.
	assigned sdk.ConversationID

	faults  []string
	skipped string
}

func (t *trial) open() {
	dir, err := os.MkdirTemp("", "mam-check-")
	t.must(err)
	t.scratch = dir
	physical, err := filepath.EvalSymlinks(dir)
	t.must(err)
	t.scratch, t.folder, t.owners = physical, filepath.Join(physical, "work"), map[string]role{}
	t.must(os.Mkdir(t.folder, 0o700))
	var environ []string
	for _, name := range append([]string{"HOME", "TMPDIR"}, t.fixture.Variables...) {
		environ = append(environ, name+"="+filepath.Join(t.scratch, name))
	}
	t.vars = client.Vars(t.description, environ, t.folder)
	t.connect()
	if t.description.Can(sdk.NoRecords) {
		t.assigned = t.launch(t.launchRequest(sdk.PermissionsAuto)).Conversation
	}
}

// connect resolves the roots afresh, as the host does when a link has changed.
func (t *trial) connect() {
	roots, err := client.Resolve(t.description, t.vars, filepath.Join(t.scratch, "SYSTEM_TEMP"))
	t.must(err)
	// A root at a fixed path holds real data, which the suite must not plant in or erase.
	maps.DeleteFunc(roots, func(_ sdk.RootName, path string) bool { return !within(t.scratch, path) })
	t.home = sdk.Home{Roots: roots, Vars: t.vars, Options: t.description.WithDefaults(t.fixture.Options)}
	t.grant(slices.Sorted(maps.Values(roots)))
}

// grant replaces the plugin with one that may read these folders only.
func (t *trial) grant(roots []string) {
	if t.plugin != nil {
		t.plugin.Close()
	}
	t.plugin = client.New(client.Config{Path: t.binary, Roots: roots, Timeout: callTimeout})
}

func (t *trial) close() {
	if t.plugin != nil {
		t.plugin.Close()
	}
	t.unlock()
	os.RemoveAll(t.scratch)
}

func (t *trial) expect(met bool, format string, args ...any) {
	if !met {
		t.faults = append(t.faults, fmt.Sprintf(format, args...))
	}
}

// must ends the trial at an error.
func (t *trial) must(err error) {
	if err != nil {
		t.faults = append(t.faults, err.Error())
		runtime.Goexit()
	}
}

func (t *trial) skip(reason string) {
	t.skipped = reason
	runtime.Goexit()
}

func (t *trial) id(r role) sdk.ConversationID {
	if t.fixture.ID == "" && t.assigned != "" {
		return t.assigned[:len(t.assigned)-1] + sdk.ConversationID(strconv.Itoa(int(r)))
	}
	form := cmp.Or(t.fixture.ID, "019b7ca9-8c88-7a3b-8c4d-5e6f7a8b9cd{{n}}")
	return sdk.ConversationID(strings.ReplaceAll(form, "{{n}}", strconv.Itoa(int(r))))
}

func (t *trial) usesUUIDs() bool { return uuids.Valid(t.id(target)) }

func (t *trial) verify(id sdk.ConversationID, folder string) sdk.Verification {
	v, err := t.plugin.Verify(t.ctx, t.home, sdk.VerifyRequest{ID: id, Folder: folder})
	t.must(err)
	return v
}

func (t *trial) inUse(id sdk.ConversationID, processes ...sdk.Process) sdk.Use {
	use, err := t.plugin.InUse(t.ctx, t.home, sdk.ConversationRequest{ID: id, Processes: processes})
	t.must(err)
	return use
}

// plan is empty for an adapter that does not purge.
func (t *trial) plan(id sdk.ConversationID) sdk.PurgePlan {
	if !t.description.Can(sdk.CanPurge) {
		return sdk.PurgePlan{}
	}
	plan, err := t.plugin.Purge(t.ctx, t.home, sdk.ConversationRequest{ID: id})
	t.must(err)
	return plan
}

// list is empty for an adapter that does not list.
func (t *trial) list() []sdk.ConversationID {
	if !t.description.Can(sdk.CanList) {
		return nil
	}
	rows, err := t.plugin.List(t.ctx, t.home, t.folder)
	t.must(err)
	var ids []sdk.ConversationID
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	return ids
}

func (t *trial) discover(panes ...sdk.Pane) []sdk.Discovery {
	found, err := t.plugin.Discover(t.ctx, t.home, panes)
	t.must(err)
	return found
}

// within reports whether path is folder or lies below it.
func within(folder, path string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }
