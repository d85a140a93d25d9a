package team

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/ground/nofollow"
)

// Installed names the agents that have both an adapter and a program. The toy agent counts only when it is alone.
func Installed(ctx context.Context, pool *adapter.Pool, cfg config.Config, environ []string) []string {
	plugins := pool.Plugins()
	names := make([]string, len(plugins))
	var all sync.WaitGroup
	for i, plugin := range plugins {
		all.Go(func() {
			if _, err := launch.Program(ctx, pool, cfg, plugin.Name, environ); err == nil {
				names[i] = plugin.Name
			}
		})
	}
	all.Wait()
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	if len(names) > 1 {
		names = slices.DeleteFunc(names, func(name string) bool { return name == config.ExamplePlugin })
	}
	return names
}

// Proposal returns the text of a first file: a creator and a reviewer, of different agents if there are two.
func Proposal(agents []string) (string, error) {
	if len(agents) == 0 {
		return "", errors.New("no agent is installed: `mam plugin list` shows those that mam knows; " +
			"put one on PATH, and try again")
	}
	return fmt.Sprintf(`# This workspace's team. "mam up" starts or resumes it, and "mam down" stops it.
# Commit this file if you like: it cannot set an agent's program, arguments or permissions.
team:
  - name: creator       # as in: mam job submit --to creator
    agent: %s
    roles: [creator]
    # model: NAME       # by default, the agent's own choice
    # worktree: true    # a git branch and a checkout of its own
  - name: reviewer
    agent: %s
    roles: [reviewer]

# Commands take effect only once you have read them in "mam allow", and again after each change.
# validate: make test       # the gate of "mam task run"
# worktree_setup: npm ci    # prepares each new checkout

# Time budgets may stand here too. "mam config" shows every setting.
# job_timeout: 1h
`, agents[0], agents[min(1, len(agents)-1)]), nil
}

// Write makes the workspace's file, unless anything has that name already.
func Write(workspace, content string) (written bool, err error) {
	dir, err := nofollow.Open(workspace)
	if err != nil {
		return false, err
	}
	defer dir.Close()
	err = dir.Create(config.WorkspaceFile, []byte(content))
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	return err == nil, err
}
