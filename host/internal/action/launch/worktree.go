package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// Setup is how a caller's settings want a new checkout prepared.
func Setup(cfg config.Config, environ config.Environ) git.Setup {
	return git.Setup{
		Copy: cfg.WorktreeCopy, Include: cfg.WorktreeInclude, Command: cfg.WorktreeSetup,
		Path: environ.Get("PATH"), Timeout: cfg.ValidateTimeout,
	}
}

// site is where a session's worktree will go, once the session has a name. The zero site gives it none.
type site struct {
	// shelf is outside the repository, where no `git clean` and no tool that walks the tree reaches it.
	shelf, source string
	base          git.Hash
	// taken are the names of worktrees and branches that are already there.
	taken []session.Name
}

func (l *Launcher) chooseSite(ctx context.Context, place git.Place) (site, error) {
	repo, err := git.Open(ctx, place.Checkout(), l.Caller)
	if err != nil {
		return site{}, err
	}
	base, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return site{}, err
	}
	// The main checkout outlasts the linked one in which this command may run.
	if main, err := git.Open(ctx, place.Home(), l.Caller); err == nil {
		repo = main
	}
	state, err := filepath.EvalSymlinks(l.Config.Paths.State)
	if err != nil {
		return site{}, err
	}
	at := site{shelf: git.Shelf(state, place.Workspace), source: repo.Dir, base: base}
	branches, err := repo.SessionBranches(ctx)
	for _, name := range branches {
		if branchOf(name) == git.BranchPrefix+name {
			at.taken = append(at.taken, session.Name(name))
		}
	}
	folders, _ := os.ReadDir(at.shelf)
	for _, folder := range folders {
		at.taken = append(at.taken, session.Name(folder.Name()))
	}
	return at, err
}

// branchOf returns a session's branch, which is never the backlog's.
func branchOf(name string) string {
	branch := git.BranchPrefix + name
	if strings.EqualFold(branch, task.DefaultBranch) {
		return branch + "-session"
	}
	return branch
}

// assign records a named session's worktree in its spec.
func (at site) assign(s *session.Session) error {
	if at.shelf == "" {
		return nil
	}
	name := string(s.Name)
	s.Spec.Folder = filepath.Join(at.shelf, name)
	s.Spec.Worktree = session.Worktree{Source: at.source, Branch: branchOf(name), Base: string(at.base)}
	clashes := func(taken session.Name) bool {
		return strings.EqualFold(branchOf(string(taken)), s.Spec.Worktree.Branch)
	}
	if slices.ContainsFunc(at.taken, clashes) {
		return fmt.Errorf("the branch %s or the folder %s already exists, and may hold work: choose another name",
			s.Spec.Worktree.Branch, s.Spec.Folder)
	}
	return nil
}

func (l *Launcher) worktreeOf(s session.Session) (git.Repo, git.Worktree) {
	w := s.Spec.Worktree
	repo := git.Repo{Dir: w.Source, Environ: l.Caller}
	return repo, git.Worktree{Path: s.Spec.Folder, Branch: w.Branch, Base: git.Hash(w.Base)}
}

// ensureWorktree makes a session's worktree, if it has one that is new, half made or removed.
func (l *Launcher) ensureWorktree(ctx context.Context, s session.Session) error {
	if !s.Spec.HasWorktree() {
		return nil
	}
	repo, w := l.worktreeOf(s)
	return repo.EnsureWorktree(ctx, w, Setup(l.Config, l.Caller))
}

// RemoveWorktree removes a stopped session's worktree and branch, or says why they are kept.
func (l *Launcher) RemoveWorktree(ctx context.Context, s session.Session) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	// While the session has an owner, nothing resumes it.
	_, err = l.Registry.ChangeSession(ctx, s.ID, func(_ *registry.Tx, now *session.Session) error {
		if now.Status != session.Stopped || now.Owner.Life() != proc.Gone {
			return kept(s, errors.New("another mam command has taken up the session"))
		}
		now.Owner = self
		return nil
	})
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	outcome := l.dropWorktree(ctx, s)
	_, err = l.Registry.ChangeSession(ctx, s.ID, func(_ *registry.Tx, now *session.Session) error {
		if now.Owner == self {
			now.Owner = proc.ID{}
		}
		return nil
	})
	return errors.Join(outcome, err)
}

// CanRemoveWorktree returns the error with which RemoveWorktree would refuse now. It changes nothing.
func (l *Launcher) CanRemoveWorktree(ctx context.Context, s session.Session) error {
	return l.onUnsharedWorktree(ctx, s, git.Repo.CheckRemovable)
}

func (l *Launcher) dropWorktree(ctx context.Context, s session.Session) error {
	return l.onUnsharedWorktree(ctx, s, git.Repo.RemoveWorktree)
}

func (l *Launcher) onUnsharedWorktree(
	ctx context.Context, s session.Session, act func(git.Repo, context.Context, git.Worktree) error,
) error {
	if !s.Spec.HasWorktree() {
		return nil
	}
	all, err := l.Registry.Sessions(ctx, registry.Everywhere)
	if err != nil {
		return kept(s, err)
	}
	for _, other := range all {
		if other.ID != s.ID && strings.HasPrefix(other.Spec.Folder+"/", s.Spec.Folder+"/") {
			return kept(s, fmt.Errorf("the session %s uses it", other.Name))
		}
	}
	repo, w := l.worktreeOf(s)
	if err := act(repo, ctx, w); err != nil {
		return kept(s, err)
	}
	return nil
}

func kept(s session.Session, why error) error {
	return fmt.Errorf("the worktree %s is kept: %w", s.Spec.Folder, why)
}
