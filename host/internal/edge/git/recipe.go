package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Recipe is how a reusable checkout is set up, and when that has to be done again.
type Recipe struct {
	Setup
	// Teardown is the user's own shell command, which undoes what the set-up has done outside the checkout.
	Teardown string `json:"teardown,omitempty"`
	// Inputs are globs of the files that the set-up reads. With none, they are the common manifests and lock files.
	Inputs []string `json:"inputs,omitempty"`
	// Variables, each NAME=value, are added to the environment of both commands.
	Variables []string `json:"variables,omitempty"`
}

const manifests = `package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml
	bun.lock bun.lockb deno.json deno.jsonc deno.lock .npmrc .yarnrc.yml .nvmrc .node-version
	go.mod go.sum go.work go.work.sum Cargo.toml Cargo.lock rust-toolchain.toml
	pyproject.toml setup.py setup.cfg requirements*.txt requirements/*.txt Pipfile Pipfile.lock poetry.lock uv.lock
	pdm.lock pixi.toml pixi.lock environment.yml .python-version Gemfile Gemfile.lock *.gemspec .ruby-version
	composer.json composer.lock pom.xml *.gradle *.gradle.kts gradle.lockfile libs.versions.toml build.sbt deps.edn
	*.csproj *.fsproj packages.lock.json Directory.Packages.props mix.exs mix.lock pubspec.yaml pubspec.lock
	Package.swift Package.resolved Podfile Podfile.lock *.cabal stack.yaml conanfile.* vcpkg.json MODULE.bazel
	flake.nix flake.lock .tool-versions mise.toml`

func (r Recipe) inputs() []string {
	if len(r.Inputs) > 0 {
		return r.Inputs
	}
	inputs := strings.Fields(manifests)
	for i, name := range inputs {
		inputs[i] = "**/" + name
	}
	return inputs
}

func (r Recipe) key() string {
	return digest(fmt.Sprintf("%q %q %q", r.Command, r.Variables, r.inputs()))
}

// edited returns the paths of some changes, less those of files that are right and have been left alone since a time.
// One that was changed and changed back may have been acted on in between, as by a package manager.
func (c *Reusable) edited(changes []change, since time.Time) []string {
	here := c.source.at(c.Path)
	return pathsOf(slices.DeleteFunc(slices.Clone(changes), func(change change) bool {
		return !here.changedAt(change.path).After(since) && c.sameBytes(change)
	}))
}

// Prepare follows a Reset. It copies the recipe's files, and runs its command unless that has succeeded here with
// the same variables and inputs. The error is a [SetupError] if the command is at fault.
func (c *Reusable) Prepare(ctx context.Context, recipe Recipe) error {
	if _, err := parseGlobs(recipe.Inputs); err != nil {
		return err
	}
	l, err := c.filled()
	if err != nil {
		return err
	}
	copies, err := c.wanted(ctx, l.Files, recipe.Setup)
	if err != nil {
		return err
	}
	products := slices.Concat(l.Made, l.Built)
	if l.Prepared != recipe.key() || len(c.existing(products)) < len(products) {
		l.Prepared = ""
	} else if l.Seal == c.seal(copies) {
		return nil
	}
	if err := c.renewCopies(ctx, &l, copies); err != nil {
		return err
	}
	if l.Prepared == "" {
		err = c.setUp(ctx, recipe, &l)
	}
	l.Seal = c.seal(copies)
	return errors.Join(err, c.record(l))
}

// written returns those of some files that have been written since a time.
func (c *Reusable) written(paths []string, since time.Time) []string {
	here := c.source.at(c.Path)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !here.changedAt(path).After(since) })
}

// existing returns those of some paths at which something stands.
func (c *Reusable) existing(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, err := os.Lstat(filepath.Join(c.Path, path))
		return err != nil
	})
}

// setUp runs the recipe's commands, and notes what they have made.
func (c *Reusable) setUp(ctx context.Context, recipe Recipe, l *ledger) error {
	if recipe.Command == "" && recipe.Teardown == "" {
		l.Prepared, l.Inputs, l.Altered, l.Made, l.Built = recipe.key(), nil, false, c.existing(l.Made), nil
		return nil
	}
	copies := stamps(c.Path, l.Copied)
	unignored, ignored, err := c.trusted().extras(ctx)
	if err != nil {
		return err
	}
	if err := c.tearDown(ctx, recipe, l); err != nil {
		return err
	}
	l.Standing = true
	if err := c.record(*l); err != nil {
		return err
	}
	failure := c.shell(ctx, "worktree_setup", recipe.Setup, recipe.Variables)
	made, built, err := c.trusted().extras(ctx)
	if err != nil {
		return cmp.Or(failure, err)
	}
	others, own := setOf(unignored, ignored), setOf(l.Made, l.Built)
	foreign := func(path string) bool { return others[path] && !own[path] }
	l.Made, l.Built = slices.DeleteFunc(made, foreign), slices.DeleteFunc(built, foreign)
	l.Altered = !maps.Equal(copies, stamps(c.Path, l.Copied))
	if failure != nil {
		return failure
	}
	changed, err := c.Changed(ctx)
	if err != nil {
		return err
	} else if len(changed) > 0 {
		return c.spoiled(changed)
	}
	l.Prepared, l.Inputs = recipe.key(), recipe.inputs()
	return nil
}

// TearDown runs the recipe's teardown command, if it has one and the checkout has been prepared since the last time.
// The set-up is then forgotten, even if the command fails, so that one which always fails is no obstacle for good.
func (c *Reusable) TearDown(ctx context.Context, recipe Recipe) error {
	l := c.ledger()
	return c.tearDown(ctx, recipe, &l)
}

func (c *Reusable) tearDown(ctx context.Context, recipe Recipe, l *ledger) error {
	if recipe.Teardown == "" || !l.Standing || vacant(c.Path) {
		return nil
	}
	l.Prepared = ""
	if err := c.record(*l); err != nil {
		return err
	}
	recipe.Command = recipe.Teardown
	failure := c.shell(ctx, "worktree_teardown", recipe.Setup, recipe.Variables)
	if _, ran := errors.AsType[*SetupError](failure); failure != nil && !ran {
		return failure
	}
	l.Standing = false
	return errors.Join(failure, c.record(*l))
}
