// Package doctor checks what mam depends on, by using it.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/backend"
	"mam.local/mam/host/internal/edge/registry"
)

// Result is how a check came out.
type Result string

// Only a failure keeps mam from running jobs.
const (
	OK   Result = "ok"
	Warn Result = "warn"
	Fail Result = "fail"
)

// Check is one finding.
type Check struct {
	Name   string `json:"name"`
	Result Result `json:"result"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Installation is mam as one caller has it.
type Installation struct {
	Config config.Config
	// Unsettled is why the workspace's file is left out of Config.
	Unsettled error
	Workspace string
	// Mam is this program.
	Mam     string
	Plugins *adapter.Pool
	Environ []string
	// Workers, if set, are the only ones to check, and have to work.
	Workers []string
	// OpenRegistry is called by a check, since a registry that does not open is a finding.
	OpenRegistry func(context.Context) (*registry.Registry, error)
}

// Examine runs every check.
func (in Installation) Examine(ctx context.Context) []Check {
	checks := append(in.settings(), in.multiplexer(ctx), gitVersion(ctx, in.Environ), in.database(ctx))
	plugins := Plugins(ctx, in.Plugins, in.Environ)
	if len(plugins) == 0 {
		checks = append(checks, Check{
			"plugins", Fail, "none is installed",
			"put the mam-plugin-* programs in " + filepath.Dir(in.Mam) + ", as make install does",
		})
	}
	agents := in.agents(ctx, plugins)
	for _, p := range plugins {
		checks = append(checks, plugin(p))
		if _, own := in.Config.Agents[p.Name]; !own && agents[p.Name].Name != "" {
			checks = append(checks, agents[p.Name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.Config.Agents)) {
		checks = append(checks, agents[name])
	}
	return slices.Concat(checks, in.hooks(ctx, plugins), in.members(ctx), in.otherMachines(ctx))
}

func (in Installation) multiplexer(ctx context.Context) Check {
	const name = "multiplexer"
	server, err := launch.ChooseServer(in.Config, "", in.Environ)
	if err != nil {
		return Check{name, Fail, err.Error(), "install tmux or herdr, or change MAM_MUX"}
	}
	version, err := backend.New(server).Version(ctx)
	switch {
	case errors.Is(err, mux.ErrUnreachable):
		return Check{
			name, OK,
			fmt.Sprintf("%s (%s); no server runs at %s, and mam starts one when it needs one", server.Kind,
				server.Program, server.Socket), "",
		}
	case err != nil:
		return Check{
			name, Fail, err.Error(), fmt.Sprintf("restart or upgrade the %s server at %s", server.Kind, server.Socket),
		}
	}
	return Check{name, OK, fmt.Sprintf("%s at %s", version, server.Socket), ""}
}

func (in Installation) database(ctx context.Context) Check {
	r, err := in.OpenRegistry(ctx)
	if err == nil {
		err = r.Check(ctx)
	}
	if fault, ok := errors.AsType[*registry.Fault](err); ok {
		return Check{"registry", Fail, fault.Cause.Error(), fault.Next}
	}
	if err != nil {
		return Check{"registry", Fail, err.Error(), "restore it from a backup, or move it aside to start empty"}
	}
	if fault := r.CheckLocal(); fault != nil {
		return Check{"registry", Warn, fault.Cause.Error(), fault.Next}
	}
	return Check{"registry", OK, r.Path() + " passes its integrity check, and has room to grow", ""}
}

func gitVersion(ctx context.Context, environ []string) Check {
	version, err := git.Version(ctx, environ)
	if err != nil {
		return Check{"git", Warn, err.Error(), "install a current git, if you want worktrees or loops"}
	}
	return Check{"git", OK, "version " + version, ""}
}

const wholeSandbox = "use a system that has the whole sandbox (see docs/sandbox.md), or only adapters that you trust"

func plugin(p Plugin) Check {
	name := "plugin " + p.Name
	detail := fmt.Sprintf("version %s, sandbox: %s", p.Version, p.Sandbox)
	switch {
	case p.Error != "" && p.Installed:
		return Check{name, Fail, p.Error, "mam plugin upgrade " + p.Name + ", or mam plugin rollback " + p.Name}
	case p.Error != "":
		return Check{name, Fail, p.Error, "replace or remove " + p.Path}
	case !p.SandboxLevel.Full():
		return Check{name, Warn, detail, wholeSandbox}
	}
	return Check{name, OK, detail, ""}
}
