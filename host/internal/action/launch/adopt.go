package launch

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/mux/backend"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
)

// Adopt makes a session of an agent that the user started in a pane. The request's
// place is the agent's own folder, and its agent may be left empty. It types nothing.
func (l *Launcher) Adopt(ctx context.Context, paneID string, req Request) (session.Session, error) {
	server, err := ChooseServer(l.Config, "", l.Caller)
	if err != nil {
		return session.Session{}, err
	}
	found, err := backend.New(server).Find(ctx, paneID)
	if err != nil {
		return session.Session{}, fmt.Errorf("find the %s pane %q: %w", server.Kind, paneID, err)
	}
	agent, err := l.agentIn(ctx, found, &req)
	if err != nil {
		return session.Session{}, err
	}
	folder, environ := proc.Held(ctx, []int{agent.PID})[agent.PID].Folder, agent.Environ()
	if folder == "" || len(environ) == 0 {
		return session.Session{}, fmt.Errorf("the folder and variables of %s (pid %d) cannot be read: "+
			"adopt it as the user who started it", req.Agent, agent.PID)
	}
	req.Place, err = git.Locate(folder)
	if err != nil {
		return session.Session{}, err
	}
	s := session.Session{
		Status: session.Running, Adopted: true, Run: session.Run{Server: server, Pane: found, Agent: agent, Mam: l.Mam},
	}
	s.Spec, err = l.specify(ctx, req, environ)
	if err != nil {
		return session.Session{}, err
	}
	adapter, err := l.Plugins.Open(ctx, pane.Target(s.Spec))
	if err != nil {
		return session.Session{}, err
	}
	// Nothing is launched: the plan has the keys, and shows that a resume would accept the arguments.
	plan, err := adapter.Launch(ctx, l.launchRequest(s, false))
	if err != nil {
		return session.Session{}, err
	}
	s.Run.Keys = plan.Keys
	s, err = l.register(ctx, req, s)
	if err != nil {
		return session.Session{}, err
	}
	return l.Panes.Pin(ctx, s)
}

// agentIn returns the topmost foreground process of a pane that is a known agent, and names that agent in the request.
func (l *Launcher) agentIn(ctx context.Context, p session.Pane, req *Request) (proc.ID, error) {
	names := []string{req.Agent}
	if req.Agent == "" {
		names = nil
		for _, plugin := range l.Plugins.Plugins() {
			names = append(names, plugin.Name)
		}
	}
	root, err := proc.Find(p.PID)
	if err != nil {
		return proc.ID{}, err
	}
	table, err := proc.Scan()
	if err != nil {
		return proc.ID{}, err
	}
	for _, candidate := range table.Tree(root.ID, nil) {
		process := sdk.Process{PID: candidate.PID, Argv: candidate.Argv()}
		for _, name := range names {
			description, err := l.Plugins.Describe(ctx, l.Config.Agent(name).Plugin)
			if err != nil && req.Agent != "" {
				return proc.ID{}, err
			}
			if own := l.Config.Agent(name).Command; len(own) > 0 && description.Can(sdk.NeedsCommand) {
				description.Executable = filepath.Base(own[0])
			}
			if err == nil && candidate.Foreground && holder.Runs(process, description.Executable) {
				req.Agent = name
				return candidate.ID, nil
			}
		}
	}
	known := strings.Join(names, ", ")
	return proc.ID{}, fmt.Errorf("pane %s has none of these agents in its foreground: %s", p.ID, known)
}

func notYetAdopted(ctx context.Context, tx *registry.Tx, s session.Session) error {
	all, err := tx.Sessions(ctx, registry.Everywhere)
	if i := slices.IndexFunc(all, func(other session.Session) bool { return other.Run.Agent == s.Run.Agent }); i >= 0 {
		return fmt.Errorf("pane %s is already session %s of %s", s.Run.Pane.ID, all[i].Name, all[i].Workspace)
	}
	return err
}
