package install

import (
	"context"
	"fmt"
	"strings"

	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
)

// Rollback swaps a plugin with its previous version, which may be the shipped one.
// It asks only if that version claims more.
func (in Installer) Rollback(ctx context.Context, name string) (Change, error) {
	if _, err := in.Plugins.Find(name); err != nil {
		return Change{}, err
	}
	store := in.Plugins.Store()
	was, err := store.Read(name)
	if err != nil {
		return Change{}, err
	}
	change := Change{Name: name}
	switch shipped, ok := in.Plugins.Shipped(name); {
	case was.Previous != nil:
		change = changeTo(name, was.Previous)
		_, _, err = in.Plugins.Probe(ctx, store.Plugin(name, was.Previous))
	case was.Current != nil && ok:
		change.Version, change.Claims, err = in.shipped(ctx, shipped)
	default:
		return Change{}, fmt.Errorf("plugin %s has no previous version: "+
			"install the one that you want with `mam plugin upgrade %[1]s SOURCE`", name)
	}
	if err != nil {
		return Change{}, fmt.Errorf("nothing was changed, because the previous version does not work: %w", err)
	}
	change.Changed = true
	in.compare(ctx, &change)
	if len(change.Grown) > 0 {
		if err := in.Consent(ctx, change); err != nil {
			return Change{}, err
		}
	}
	return change, in.commit(ctx, name, was, adapter.Record{Current: was.Previous, Previous: was.Current}, "")
}

// Remove deletes every installed version of a plugin, after asking. The shipped one, if any, takes over.
func (in Installer) Remove(ctx context.Context, reg *registry.Registry, name string) (Change, error) {
	plugin, err := in.Plugins.Find(name)
	if err != nil {
		return Change{}, err
	}
	was, damage := in.Plugins.Store().Read(name)
	if was == (adapter.Record{}) && damage == nil {
		return Change{}, fmt.Errorf("plugin %s was not put there by `mam plugin install`: "+
			"if you want it gone, delete %s", name, plugin.Path)
	}
	change := Change{Name: name, Changed: true}
	in.compare(ctx, &change)
	replaced := false
	if shipped, ok := in.Plugins.Shipped(name); ok {
		change.Version, _, err = in.shipped(ctx, shipped)
		replaced = err == nil
	}
	needed := func() error {
		if replaced {
			return nil
		}
		return unneeded(ctx, reg, name)
	}
	if err := needed(); err != nil {
		return Change{}, err
	}
	if err := in.Consent(ctx, change); err != nil {
		return Change{}, err
	}
	if err := needed(); err != nil { // The question may have stood for long.
		return Change{}, err
	}
	return change, in.commit(ctx, name, was, adapter.Record{}, "")
}

func unneeded(ctx context.Context, reg *registry.Registry, name string) error {
	sessions, err := reg.Sessions(ctx, registry.Everywhere)
	if err != nil {
		return err
	}
	var users []string
	for _, s := range sessions {
		if s.Spec.Plugin == name && s.Status != session.Stopped {
			users = append(users, fmt.Sprintf("%s (in %s)", s.Name, s.Workspace))
		}
	}
	if len(users) > 0 {
		const inUse = "removing plugin %s would leave %s with no adapter: run `mam stop` on each first"
		return fmt.Errorf(inUse, name, strings.Join(users, ", "))
	}
	return nil
}
