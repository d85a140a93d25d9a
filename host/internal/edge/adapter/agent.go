package adapter

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/client"
	"mam.local/mam/sdk/sandbox"
)

// Agent is a plugin bound to one home. Its calls are those of [sdk.Adapter].
// It needs no closing, and is safe for concurrent use.
type Agent struct {
	Description sdk.Description
	Home        sdk.Home
	Plugin      Plugin

	pool *Pool
	// shipped are the folders in which an agent's program may have come with mam.
	shipped []string
}

// Open resolves a target's roots. The agent's process starts with its first call.
func (p *Pool) Open(ctx context.Context, target Target) (*Agent, error) {
	plugin, d, err := p.current(ctx, target.Plugin)
	if err != nil {
		return nil, err
	}
	roots, err := client.Resolve(d, target.Vars, p.options.SystemTemp)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	p.latest[plugin.Name] = plugin.Path
	p.mu.Unlock()
	return &Agent{
		Description: d,
		Home:        sdk.Home{Roots: roots, Vars: maps.Clone(target.Vars), Options: d.WithDefaults(target.Options)},
		Plugin:      plugin,
		pool:        p,
		shipped:     p.dirs(),
	}, nil
}

// ask makes one call. An agent stays with the version that it was opened with. If that
// has been deleted its successor answers, provided that the roots still mean the same.
func ask[T any](ctx context.Context, a *Agent, call func(*client.Client) (T, error)) (T, error) {
	try := func(plugin Plugin) (answer T, err error) {
		if plugin.Release != nil { // The client would start a changed binary.
			if _, err := a.pool.describe(ctx, plugin); err != nil {
				return answer, err
			}
		}
		c, done := a.pool.share(plugin, slices.Compact(slices.Sorted(maps.Values(a.Home.Roots))))
		defer done()
		return call(c)
	}
	answer, err := try(a.Plugin)
	if err == nil {
		return answer, nil
	}
	if _, missing := os.Stat(a.Plugin.Path); missing != nil {
		next, failed := a.pool.Open(ctx, Target{Plugin: a.Plugin.Name, Vars: a.Home.Vars})
		if failed == nil && reflect.DeepEqual(next.Description.Roots, a.Description.Roots) {
			return try(next.Plugin)
		}
	}
	return answer, err
}

// Executable returns the absolute path of the agent's command: the first on
// environ's PATH, whose relative entries are ignored, else the one beside the plugin or mam.
func (a *Agent) Executable(environ []string) (string, error) {
	var dirs []string
	for _, entry := range environ {
		if list, ok := strings.CutPrefix(entry, "PATH="); ok {
			dirs = filepath.SplitList(list)
		}
	}
	dirs = append(dirs, filepath.Dir(a.Plugin.Path))
	if linked, err := filepath.EvalSymlinks(a.Plugin.Path); err == nil {
		dirs = append(dirs, filepath.Dir(linked))
	}
	path, ok := findExecutable(append(dirs, a.shipped...), a.Description.Executable)
	if !ok {
		return "", fmt.Errorf("%s is not on PATH: install it, or add its folder to PATH", a.Description.Executable)
	}
	return path, nil
}

// Warm starts the plugin's process if none runs. The next call reports what goes wrong.
func (a *Agent) Warm(ctx context.Context) {
	_, _ = ask(ctx, a, func(c *client.Client) (sandbox.Level, error) { return c.Level(ctx) })
}

// Observe judges each pane, and answers in the same order.
func (a *Agent) Observe(ctx context.Context, panes []sdk.Pane) ([]sdk.Observation, error) {
	return ask(ctx, a, func(c *client.Client) ([]sdk.Observation, error) { return c.Observe(ctx, a.Home, panes) })
}

// Discover names the conversation that each pane holds now, in the same order.
func (a *Agent) Discover(ctx context.Context, panes []sdk.Pane) ([]sdk.Discovery, error) {
	return ask(ctx, a, func(c *client.Client) ([]sdk.Discovery, error) { return c.Discover(ctx, a.Home, panes) })
}

// List returns the conversations of a folder. It needs [sdk.CanList].
func (a *Agent) List(ctx context.Context, folder string) ([]sdk.Conversation, error) {
	if err := a.need(sdk.CanList); err != nil {
		return nil, err
	}
	return ask(ctx, a, func(c *client.Client) ([]sdk.Conversation, error) { return c.List(ctx, a.Home, folder) })
}

// Verify says what is stored under an id.
func (a *Agent) Verify(ctx context.Context, req sdk.VerifyRequest) (sdk.Verification, error) {
	return ask(ctx, a, func(c *client.Client) (sdk.Verification, error) { return c.Verify(ctx, a.Home, req) })
}

// InUse says whether a live process holds a conversation.
func (a *Agent) InUse(ctx context.Context, req sdk.ConversationRequest) (sdk.Use, error) {
	use, err := ask(ctx, a, func(c *client.Client) (sdk.Use, error) { return c.InUse(ctx, a.Home, req) })
	if err != nil {
		use.InUse = sdk.Unknown
	}
	return use, err
}

// Purge plans the erasure of one conversation. Every step names a clean path
// below an erasable root. It needs [sdk.CanPurge].
func (a *Agent) Purge(ctx context.Context, req sdk.ConversationRequest) (sdk.PurgePlan, error) {
	if err := a.need(sdk.CanPurge); err != nil {
		return sdk.PurgePlan{}, err
	}
	plan, err := ask(ctx, a, func(c *client.Client) (sdk.PurgePlan, error) { return c.Purge(ctx, a.Home, req) })
	for _, step := range plan.Steps {
		if !slices.ContainsFunc(a.Description.Roots, func(r sdk.Root) bool {
			return r.Name == step.Root && r.Erasable
		}) {
			return sdk.PurgePlan{}, fmt.Errorf("plugin %s: purge: bad answer: root %s is not erasable; "+
				"report this to the plugin's author",
				a.Plugin.Name, step.Root)
		}
	}
	return plan, err
}

// Usage returns a conversation's tokens and last reply. It needs [sdk.CanUsage].
func (a *Agent) Usage(ctx context.Context, id sdk.ConversationID) (sdk.Usage, error) {
	if err := a.need(sdk.CanUsage); err != nil {
		return sdk.Usage{}, err
	}
	return ask(ctx, a, func(c *client.Client) (sdk.Usage, error) { return c.Usage(ctx, a.Home, id) })
}

// Answer plans a person's answer to a pane's dialog. It needs [sdk.CanAnswer].
func (a *Agent) Answer(ctx context.Context, req sdk.AnswerRequest) (sdk.AnswerPlan, error) {
	if err := a.need(sdk.CanAnswer); err != nil {
		return sdk.AnswerPlan{}, err
	}
	return ask(ctx, a, func(c *client.Client) (sdk.AnswerPlan, error) { return c.Answer(ctx, a.Home, req) })
}

func (a *Agent) need(c sdk.Capability) error {
	if !a.Description.Can(c) {
		return fmt.Errorf("plugin %s: %s: %w", a.Plugin.Name, c, sdk.ErrUnsupported)
	}
	return nil
}
