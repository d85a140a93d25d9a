package adaptertest

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
)

// checkDescription adds to the client's own checks, which Describe has passed by now.
func checkDescription(t *trial) {
	d := t.description
	t.expect(d.Version != "", "the description has no version")
	erasable := slices.ContainsFunc(d.Roots, func(r sdk.Root) bool { return r.Erasable })
	t.expect(erasable || !d.Can(sdk.CanPurge), "the adapter purges, but no root is erasable")
	for _, root := range d.Roots {
		t.expect(len(root.Templates) > 0, "root %s has no template", root.Name)
	}
	for _, marker := range d.Markers {
		prefix, open := strings.CutSuffix(marker, "*")
		for _, name := range append([]string{"PATH", "HOME"}, d.Variables...) {
			t.expect(name != marker && (!open || !strings.HasPrefix(name, prefix)),
				"marker %s would keep %s from the agent", marker, name)
		}
	}
	_, listErr := t.plugin.List(t.ctx, t.home, t.folder)
	_, purgeErr := t.plugin.Purge(t.ctx, t.home, sdk.ConversationRequest{ID: t.id(nobody)})
	_, usageErr := t.plugin.Usage(t.ctx, t.home, t.id(nobody))
	_, answerErr := t.plugin.Answer(t.ctx, t.home, sdk.AnswerRequest{Answer: sdk.Deny})
	for capability, err := range map[sdk.Capability]error{
		sdk.CanList: listErr, sdk.CanPurge: purgeErr, sdk.CanUsage: usageErr, sdk.CanAnswer: answerErr,
	} {
		t.expect(!d.Can(capability) || !errors.Is(err, sdk.ErrUnsupported),
			"the adapter declares %s, but does not support it", capability)
	}
}

func (t *trial) launchRequest(permissions sdk.Permissions) sdk.LaunchRequest {
	mam := filepath.Join(t.scratch, "mam")
	return sdk.LaunchRequest{
		Session: "check", Folder: t.folder, Mailboxes: filepath.Join(t.folder, ".mam", "jobs"),
		Permissions: permissions, Mam: mam, MamCommand: mam,
	}
}

func (t *trial) launch(req sdk.LaunchRequest) sdk.LaunchPlan {
	plan, err := t.plugin.Launch(t.ctx, t.home, req)
	t.must(err)
	return plan
}

// passes reports whether the agent would be given text.
func passes(plan sdk.LaunchPlan, text string) bool {
	given := slices.AppendSeq(slices.Clone(plan.Args), maps.Values(plan.Env))
	return slices.ContainsFunc(given, func(s string) bool { return strings.Contains(s, text) })
}

// levels are the permissions that the host may ask this adapter for.
func (t *trial) levels() []sdk.Permissions {
	levels := []sdk.Permissions{sdk.PermissionsAsk, sdk.PermissionsAuto}
	if t.description.Can(sdk.CanFullPermissions) {
		levels = append(levels, sdk.PermissionsFull)
	}
	return levels
}

func checkLaunch(t *trial) {
	var earlier sdk.ConversationID
	for _, permissions := range t.levels() {
		req := t.launchRequest(permissions)
		req.Model, req.Args = "some/model", []string{"--users-own=two words"}
		plan := t.launch(req)
		t.expect(slices.Contains(plan.Args, req.Args[0]),
			"under %s, the user's argument is not in %q", permissions, plan.Args)
		t.expect(passes(plan, req.Model), "under %s, the model is not passed on", permissions)
		if id := plan.Conversation; id != "" {
			t.expect(t.verify(id, "").WellFormed, "the new id %q is not well formed", id)
			t.expect(passes(plan, string(id)) || !t.description.SeesRecords(), "the new id %q is not passed on", id)
			t.expect(id != earlier, "two new sessions were both given %s", id)
			earlier = id
		}
		if t.description.Can(sdk.CanSignal) {
			checkHooks(t, req)
		}
	}
}

func checkKeys(t *trial) {
	var lacking []sdk.Permissions
	for _, permissions := range t.levels() {
		if keys := t.launch(t.launchRequest(permissions)).Keys; len(keys.Interrupt) == 0 || len(keys.Exit) == 0 {
			lacking = append(lacking, permissions)
		}
	}
	if len(lacking) == len(t.levels()) {
		t.skip("Launch lacks the keys to interrupt or to exit, so a cancelled job runs on, or a stop takes a signal")
	}
	t.expect(len(lacking) == 0, "under %s, there are no keys to interrupt or to exit", lacking)
}

func checkHooks(t *trial, req sdk.LaunchRequest) {
	const command = "the-hook-command"
	req.FilesFolder = filepath.Join(t.scratch, "files")
	for name := range t.launch(req).Files {
		t.expect(!strings.Contains(name, "/"), "with no hook, an older host would refuse the file %s", name)
	}
	req.Hook = sdk.Hook{Tell: []string{req.Mam, command, "tell"}, Ask: []string{req.Mam, command, "ask"}}
	plan := t.launch(req)
	t.expect(slices.Contains(plan.Args, req.Args[0]), "with hooks, the user's argument is not in %q", plan.Args)
	plan.Args = slices.AppendSeq(plan.Args, maps.Values(plan.Files))
	t.expect(passes(plan, command), "under %s, the hooks are not attached", req.Permissions)
}

func checkResume(t *trial) {
	t.populate()
	for _, permissions := range t.levels() {
		req := t.launchRequest(permissions)
		req.Resume, req.Conversation = true, t.id(target)
		plan, err := t.plugin.Launch(t.ctx, t.home, req)
		if err != nil && conversations(t) != "" {
			t.skip(err.Error()) // An adapter may refuse to resume what is not there.
		}
		t.must(err)
		t.expect(passes(plan, string(req.Conversation)) || !t.description.SeesRecords(),
			"under %s, the id to resume is not passed on", permissions)
		t.expect(plan.Conversation == req.Conversation,
			"under %s, resuming %s would hold %q", permissions, req.Conversation, plan.Conversation)
	}
}

func checkGarbagePanes(t *trial) {
	t.populate()
	rule := strings.Repeat("─", 40) + "\n"
	panes := []sdk.Pane{
		{}, {Conversation: "../..", Earlier: []sdk.ConversationID{""}, Pointers: []string{""}, Folder: t.folder},
	}
	for _, screen := range []string{
		"", "\n\n\n", "$ ", rule, rule + rule, "\x1b[", "\x1b[38;5m\x00\x1b]0;", strings.Repeat("글 x", 20000),
	} {
		panes = append(panes, sdk.Pane{Screen: screen, Folder: t.folder, Processes: []sdk.Process{{PID: otherPID}}})
	}
	// Any command of the agent's can send a signal, and a long one is cut.
	deep := strings.Repeat("[", sdk.MaxPayload)
	for _, payload := range []string{"", "null", "[]", "{}", `{"a":"`, "\xff\x00", deep} {
		panes = append(panes, sdk.Pane{
			Folder: t.folder, Processes: []sdk.Process{{PID: otherPID}}, Pointers: []string{pointer(nobody)},
			Signals: []sdk.Signal{{ID: 1, At: time.Now(), Payload: []byte(payload), Waiting: true}},
		})
	}
	for _, batch := range [][]sdk.Pane{nil, panes} {
		seen, err := t.plugin.Observe(t.ctx, t.home, batch)
		t.must(err)
		for i, o := range seen {
			// An adapter that knows only the idle screen may take any other for work, at which nothing is typed.
			t.expect(slices.Contains([]sdk.State{sdk.StateUnknown, sdk.StateStarting, sdk.StateWorking}, o.State),
				"the screen %.40q is taken as %s", batch[i].Screen, o.State)
			t.expect(o.Received.IsZero() && o.Dialog.Hook == 0, "the garbage signal of pane %d is believed", i)
		}
		for i, d := range t.discover(batch...) {
			t.expect(d.ID == "", "pane %d proves nothing, but is said to hold %q", i, d.ID)
		}
	}
}

func checkNoGuessing(t *trial) {
	t.populate()
	agent := []sdk.Process{t.process(otherPID, t.description.Executable)}
	found := t.discover(
		sdk.Pane{Folder: t.folder, Processes: agent},
		sdk.Pane{Folder: t.folder, Processes: agent, Pointers: []string{pointer(nobody)}},
		sdk.Pane{Folder: t.folder, Pointers: []string{pointer(target)}},
		sdk.Pane{Folder: t.folder, Pointers: []string{pointer(neighbour)}},
	)
	for i, proven := range []sdk.ConversationID{"", "", t.id(target), t.id(neighbour)} {
		t.expect(found[i].ID == "" || found[i].ID == proven,
			"pane %d is said to hold %s, where the proof is for %q", i, found[i].ID, proven)
	}
}

// checkFollowsPointer is for an agent that chooses its own ids, whose conversations mam could not otherwise resume.
func checkFollowsPointer(t *trial) {
	t.populate()
	agent, _ := t.hold()
	found := t.discover(sdk.Pane{
		Folder: t.folder, Processes: []sdk.Process{agent}, Pointers: []string{pointer(target)},
	})
	if found[0].ID == "" && len(t.fixture.Holder) == 0 && !t.fixture.records("{{prompt}}") {
		t.skip("it needs a fixture with a holder/, or with {{prompt}} in its conversation/")
	}
	t.expect(found[0].ID == t.id(target) && found[0].Stored,
		"the pane's last line is in %s, but Discover says %+v", t.id(target), found[0])
}
