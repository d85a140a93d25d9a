package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

// AgentTrial is a trial of one of the user's own agents.
type AgentTrial struct {
	Agent       string
	Permissions sdk.Permissions
	// Folder is where a folder is made for the screens that could not be read.
	Folder string
	// Person is nil without a terminal.
	Person *Person
}

// Person is the terminal of someone who can answer a dialog.
type Person struct {
	In  io.Reader
	Err io.Writer
}

// TryAgent takes the user's own agent, with their login, through a job, a resume and a purge in a scratch folder.
// It erases no conversation but the one that it has begun.
func (in Installation) TryAgent(ctx context.Context, version string, req AgentTrial) []Check {
	private := privateTo(in.Environ)
	private.addPath(in.Config.SystemTemp, "<temp>")
	checks := []Check{{"system", OK, system(version), ""}, in.agent(ctx, req.Agent)}
	adapter, _, err := launch.Open(ctx, in.Plugins, in.Config, req.Agent, in.Environ)
	if err != nil || checks[1].Result != OK {
		checks[1].Result = Fail
		return private.hide(checks)
	}
	s, kind, err := prepare(in.Config, in.Environ)
	if err != nil {
		return private.hide(append(checks, noScratch(err)))
	}
	private.addPath(s.dir, "<scratch>")
	private.addPath(filepath.Dir(s.mam), "<bin>")
	if err := s.lend(in.Config.Paths, in.Environ); err != nil {
		return private.hide(append(checks, noScratch(errors.Join(err, s.clear(ctx)))))
	}
	s.person = req.Person
	t := trial{scratch: s, agent: req.Agent, level: req.Permissions, budget: 3 * time.Minute}
	album := &album{trial: &t, in: req.Folder}
	steps := []step{
		{"create", album.during(t.create(kind), false)}, {"job", album.during(t.job, true)}, {"stop", t.stop},
		{"resume", album.during(t.resume, true)},
	}
	purges := adapter.Description.Can(sdk.CanPurge)
	if purges {
		steps = append(steps, step{"purge", t.purgeOwn})
	}
	ran := t.run(ctx, steps)
	checks = append(checks, ran...)
	if passed := ran[len(ran)-1].Result == OK; !passed || !purges {
		t.stopQuietly(ctx)
		if passed {
			checks = append(checks, Check{"purge", Warn, "its adapter cannot purge, so the conversation stays", ""})
		} else if id := t.first.ConversationID; id != "" && id != view.PendingDiscovery {
			checks = append(checks, Check{"conversation", Warn, string(id) + " may be left in the agent's home", ""})
		}
	}
	return private.hide(append(checks, album.check(), s.cleared(ctx, "the scratch folder and its processes are gone")))
}

// purgeOwn goes by the adapter, since a real home is too large to search.
func (t *trial) purgeOwn(ctx context.Context) (string, error) {
	verify := []string{"conversation", "verify", string(t.first.ConversationID), "--agent", t.agent}
	if _, err := ask[view.Verification](ctx, t.scratch, verify...); err != nil {
		return "", err
	}
	purged, err := ask[view.SessionPurge](ctx, t.scratch, "stop", trialSession, "--purge-conversation", "--yes")
	if err != nil {
		return "", err
	}
	if _, err := ask[view.Verification](ctx, t.scratch, verify...); err == nil {
		return "", fmt.Errorf("it succeeded, and %s is still stored: %+v", t.first.ConversationID, purged.Kept)
	}
	return "the conversation was stored, and is no longer", nil
}

// stopQuietly lets the agent exit in its own way, before whatever is left is killed.
func (t *trial) stopQuietly(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	_, _ = ask[view.Session](ctx, t.scratch, "stop", trialSession) // it may never have started
}
