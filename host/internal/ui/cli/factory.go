package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
)

// factory is where a command's constructor gets the parts for its options. It opens the settings and the registry
// only when the command runs, and only as far as the command asks. No run method sees it.
type factory struct {
	out     *printer
	streams Streams
	environ []string
	args    []string
	// detached is set in a command that has left the session that it is about to end.
	detached bool
	// folder is the value of --workspace.
	folder  string
	connect func(*core.Core, context.Context) error
	opened  *core.Core
}

func newFactory(call Call) *factory {
	f := &factory{
		out:     &printer{stdout: call.Streams.Out, stderr: call.Streams.Err},
		streams: call.Streams,
		environ: call.Environ,
		args:    call.Args,
		connect: call.Connect,
	}
	if len(f.args) > 0 && f.args[0] == proc.DetachedCommand {
		f.args = f.args[1:]
		f.detached = true
	}
	return f
}

// stance is what a command declares about running while something is broken.
type stance int

const (
	// ordinary refuses to run then.
	ordinary stance = 0
	// rescuing is for a command that only watches, answers or ends work. It runs without the workspace's
	// settings, and on a workspace whose folder is gone.
	rescuing stance = 1 << iota
	// urgent is for a short command that has to work on a full disk, even if that keeps others waiting.
	urgent
	// allowing is for a command that itself deals with a proposal that is not allowed, and so needs no warning of it.
	allowing
)

func (s stance) has(other stance) bool { return s&other != 0 }

type (
	// wiring hands a command's options their parts, and runs the command.
	wiring func(ctx context.Context, c *core.Core, args []string) error
	runE   = func(*cobra.Command, []string) error
)

// configured runs a command that needs the settings, and the registry only to tell if a proposal is allowed.
func (f *factory) configured(s stance, run wiring) runE {
	return func(cmd *cobra.Command, args []string) error {
		place, err := git.Locate(f.folder)
		if err != nil {
			return err
		}
		c, err := f.settle(place, s)
		if err != nil {
			return err
		}
		if c.Config.Proposal.Made() {
			if err := f.join(cmd.Context(), c, s); err != nil {
				f.out.warn("cannot tell if %s is allowed: %v", c.Config.Proposal.File, err)
			}
		}
		return run(cmd.Context(), c, args)
	}
}

// connected runs a command that needs the registry.
func (f *factory) connected(s stance, run wiring) runE {
	return func(cmd *cobra.Command, args []string) error {
		c, err := f.enter(cmd.Context(), s)
		if err != nil {
			return err
		}
		return run(cmd.Context(), c, args)
	}
}

// everywhere runs one of mam's own background processes, which belong to no workspace.
func (f *factory) everywhere(run wiring) runE {
	return func(cmd *cobra.Command, args []string) error {
		c, err := f.open(git.Place{}, f.streams.Err)
		if err != nil {
			return err
		}
		if err := f.connect(c, cmd.Context()); err != nil {
			return err
		}
		return run(cmd.Context(), c, args)
	}
}

func (f *factory) open(place git.Place, log io.Writer) (*core.Core, error) {
	c, err := core.New(f.environ, place, log)
	f.opened = c
	return c, err
}

// close releases what has been opened, if anything has.
func (f *factory) close(ctx context.Context) error {
	c := f.opened
	if c == nil {
		return nil
	}
	f.opened = nil
	return c.Close(ctx)
}

// settle reads the settings of a place, and says what is wrong with them.
func (f *factory) settle(place git.Place, s stance) (*core.Core, error) {
	f.out.workspace = place.Workspace
	if f.folder != "." {
		f.out.workspaceFlag = text.Quote(place.Folder)
	}
	c, err := f.open(place, f.streams.Err)
	if err != nil {
		return nil, err
	}
	c.Urgent = s.has(urgent)
	if c.Unsettled != nil {
		if !s.has(rescuing) {
			return nil, c.Unsettled
		}
		f.out.warn("%v", c.Unsettled)
	}
	for _, warning := range c.Config.Warnings {
		f.out.warn("%s", warning)
	}
	return c, nil
}

// enter opens the caller's workspace, with the registry.
func (f *factory) enter(ctx context.Context, s stance) (*core.Core, error) {
	place, err := git.Locate(f.folder)
	switch {
	case errors.Is(err, fs.ErrNotExist) && s.has(rescuing):
		return f.enterFormer(ctx, s, err)
	case err != nil:
		return nil, err
	}
	c, err := f.settle(place, s)
	if err != nil {
		return nil, err
	}
	return c, f.join(ctx, c, s)
}

// join opens the registry, and says what that shows to be ignored.
func (f *factory) join(ctx context.Context, c *core.Core, s stance) error {
	if err := f.connect(c, ctx); err != nil {
		return err
	}
	if err := c.Unallowed(); err != nil && !s.has(allowing) {
		f.out.warn("%v", err)
	}
	return nil
}

// enterFormer opens a workspace whose folder is no more. A path at which nothing is registered is a mistake, and
// gets the error with which it was not found.
func (f *factory) enterFormer(ctx context.Context, s stance, notFound error) (*core.Core, error) {
	path, err := filepath.Abs(f.folder)
	if err != nil {
		return nil, notFound
	}
	path = physical(path)
	c, err := f.settle(git.Place{Folder: path, Workspace: path}, s)
	if err != nil {
		return nil, err
	}
	if err := f.connect(c, ctx); err != nil {
		return nil, err
	}
	names, namesErr := c.Registry.SessionNames(ctx, path)
	lastTask, tasksErr := c.Registry.LastTask(ctx, path)
	if err := errors.Join(namesErr, tasksErr); err != nil || len(names) == 0 && lastTask == 0 {
		return nil, errors.Join(err, notFound)
	}
	return c, nil
}

// physical resolves the links in as much of a path as exists.
func physical(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(physical(filepath.Dir(path)), filepath.Base(path))
}
