package purge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/action/keeper"
	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/sdk"
)

// inventory asks the adapter for its steps, and sorts them into those that the deleter will take and residue.
func inventory(ctx context.Context, c Conversation, req sdk.ConversationRequest) (Report, error) {
	plan, err := c.Adapter.Purge(ctx, req)
	if err != nil {
		return Report{}, err
	}
	report := Report{
		Conversations: []sdk.ConversationID{c.ID}, Subagents: plan.Subagents, Shared: union(plan.Shared, nil),
	}
	report.copies = plan.Copies
	for _, left := range plan.Residue {
		report.Residue = append(report.Residue, Residue(left))
	}
	for _, step := range plan.Steps {
		if err := confine(c.Adapter.Description, c.Adapter.Home, step); err != nil {
			return Report{}, fmt.Errorf("plugin %s: %w; nothing of its plan was used", c.Adapter.Plugin.Name, err)
		}
		path := filepath.Join(c.Adapter.Home.Roots[step.Root], cmp.Or(step.Display, step.Path))
		item := Item{Path: path, What: step.What, Bytes: step.Bytes, step: step}
		err := reach(c.Adapter.Home, step, func(parent *nofollow.Dir, name string) (err error) {
			if len(step.Command) == 0 {
				item.Bytes, err = parent.Measure(name)
				if target, err := os.Readlink(filepath.Join(parent.Path(), name)); err == nil {
					item.Target = target
				}
			} else {
				item.Command = append([]string{c.Adapter.Description.Executable}, step.Command...)
			}
			return err
		})
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			report.Residue = append(report.Residue, Residue{item.Path, reason(err, step).Error()})
		case !slices.ContainsFunc(report.Planned, func(known Item) bool { return known.samePlace(item) }):
			report.Planned = append(report.Planned, item)
		}
	}
	return report, nil
}

// samePlace tells a step that is repeated, as when two roots are one folder.
func (a Item) samePlace(b Item) bool {
	return a.Path == b.Path && a.step.Path == b.step.Path && slices.Equal(a.Command, b.Command)
}

// confine rejects a step that is not strictly inside an erasable root, or that would take a root with it.
func confine(d sdk.Description, home sdk.Home, step sdk.Step) error {
	shown := cmp.Or(step.Display, step.Path)
	root := home.Roots[step.Root]
	erasable := slices.ContainsFunc(d.Roots, func(r sdk.Root) bool { return r.Name == step.Root && r.Erasable })
	inside := filepath.IsLocal(step.Path) && filepath.Clean(step.Path) == step.Path && step.Path != "."
	if root == "" || !erasable || !inside {
		return fmt.Errorf("the step %.200q is outside its erasable roots", shown)
	}
	for name, other := range home.Roots {
		if strings.HasPrefix(other+"/", filepath.Join(root, step.Path)+"/") {
			return fmt.Errorf("the step %.200q would remove its whole root %s", shown, name)
		}
	}
	return nil
}

// reach opens the folder that holds a step's path, through no link below the root.
func reach(home sdk.Home, step sdk.Step, act func(parent *nofollow.Dir, name string) error) error {
	parent, err := nofollow.Open(home.Roots[step.Root])
	if err != nil {
		return err
	}
	defer parent.Close()
	if above := filepath.Dir(step.Path); above != "." {
		parent, err = parent.Sub(above)
		if err != nil {
			return err
		}
		defer parent.Close()
	}
	return act(parent, filepath.Base(step.Path))
}

// reason explains a step's error, and keeps a masked name masked.
func reason(err error, step sdk.Step) error {
	words := err.Error()
	if at, ok := errors.AsType[*fs.PathError](err); ok {
		words = at.Path + ": " + at.Err.Error()
		switch {
		case errors.Is(err, nofollow.ErrNotFolder):
			words = at.Path + " is a link, and mam deletes nothing through one"
		case errors.Is(err, nofollow.ErrCheckout):
			words = at.Path + " holds a git checkout or repository, which mam never deletes"
		}
	}
	if step.Display != "" {
		words = strings.ReplaceAll(words, step.Path, step.Display)
	}
	return errors.New(words)
}

var errNotTried = errors.New("it was kept because an earlier step failed, so that the purge can be run again")

// carryOut takes the steps in order and returns each one's error. It stops at
// the first failure, since later steps remove the evidence that earlier ones need.
func (p *Purger) carryOut(ctx context.Context, c Conversation, items []Item) []error {
	outcomes := make([]error, len(items))
	failed := false
	for i, item := range items {
		var err error
		switch {
		case failed || ctx.Err() != nil:
			outcomes[i] = errNotTried
			continue
		case item.Command != nil:
			err = p.runCommand(ctx, c, item.step.Command)
		default:
			err = reach(c.Adapter.Home, item.step, func(parent *nofollow.Dir, name string) error {
				return parent.RemoveTree(name, item.step.Evidence)
			})
			if errors.Is(err, fs.ErrNotExist) {
				err = nil
			}
		}
		if err != nil {
			outcomes[i], failed = reason(err, item.step), true
		}
	}
	return outcomes
}

const commandWait = time.Minute

// runCommand runs the agent's own delete command, in the home that the conversation was found in.
func (p *Purger) runCommand(ctx context.Context, c Conversation, args []string) error {
	caller := p.Config.Agent(c.Agent).Over(p.Environ)
	command, err := pane.Command(c.Adapter, c.command, caller)
	if err != nil {
		return err
	}
	restored := adapter.Restore(c.Adapter.Description, caller, c.vars)
	output, err := proc.Command{
		Argv: append(command, args...), Timeout: commandWait,
		Environ: keeper.AgentEnviron(restored, p.Plugins.Markers(ctx), nil),
		// An agent loads settings and plugins from the folder that it starts in, so that is none of the user's.
		Folder: p.Registry.Dir(),
	}.Run(ctx)
	if err != nil {
		said := text.Line(string(output), 300)
		return fmt.Errorf("%s %s: %w: %s", filepath.Base(command[0]), strings.Join(args, " "), err, said)
	}
	return nil
}
