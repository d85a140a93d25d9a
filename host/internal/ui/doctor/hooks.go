package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/edge/spool"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// hearing is what the running sessions of one agent show of its hooks.
type hearing struct{ heard, silent, without []string }

// hooks says of each agent that is installed whether mam has its hooks, or the screen alone.
func (in Installation) hooks(ctx context.Context, plugins []Plugin) (checks []Check) {
	hearings := in.hearings(ctx)
	for _, p := range plugins {
		var agents []string
		if _, own := in.Config.Agents[p.Name]; !own && p.ExecutablePath != "" {
			agents = append(agents, p.Name)
		}
		for _, name := range slices.Sorted(maps.Keys(in.Config.Agents)) {
			if in.Config.Agent(name).Plugin == p.Name && p.Error == "" {
				agents = append(agents, name)
			}
		}
		for _, name := range agents {
			checks = append(checks, in.hooksOf(name, p, hearings[name]))
		}
	}
	return checks
}

func (in Installation) hooksOf(agent string, p Plugin, h hearing) Check {
	check := Check{Name: "signals " + agent, Result: OK}
	switch {
	case !slices.Contains(p.Capabilities, sdk.CanSignal):
		check.Detail = "the screen alone: its adapter has no hooks"
	case !in.Config.Hooks:
		check.Detail = "the screen alone: the setting hooks is off"
	case len(h.silent) > 0:
		check.Result, check.Detail = Warn, "the screen alone: hooks are attached, but silent in "+some(h.silent)
		check.Fix = "see if the agent's own settings turn hooks off, or upgrade mam; jobs run either way"
	case len(h.heard) > 0:
		check.Detail = "hooks and the screen: heard from " + some(h.heard)
	default:
		check.Detail = "hooks and the screen: attached at each start, and none heard from now"
	}
	if len(h.without) > 0 && in.Config.Hooks && slices.Contains(p.Capabilities, sdk.CanSignal) {
		check.Detail += "; started without hooks: " + some(h.without)
	}
	return check
}

func some(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// hearings are by agent. A registry that cannot be read is another check's finding.
func (in Installation) hearings(ctx context.Context) map[string]hearing {
	r, err := in.OpenRegistry(ctx)
	if err != nil {
		return nil
	}
	sessions, _ := r.Sessions(ctx, registry.Everywhere)
	jobs, _ := r.Jobs(ctx, registry.Everywhere, 1000)
	all := map[string]hearing{}
	for _, s := range sessions {
		h, signals := all[s.Spec.Agent], spool.In(s.Run.Dir)
		// Some agents run no hook before their first prompt.
		prompted := func(j job.Job) bool { return j.Process == s.Run.Agent && !j.Acknowledged.IsZero() }
		switch {
		case s.Status != session.Running || s.Run.Agent.Life() != proc.Alive:
		case !signals.Attached():
			h.without = append(h.without, string(s.Name))
		case signals.Used():
			h.heard = append(h.heard, string(s.Name))
		case slices.ContainsFunc(jobs, prompted):
			h.silent = append(h.silent, string(s.Name))
		}
		all[s.Spec.Agent] = h
	}
	return all
}
