package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/text"
)

// ErrMoved is the error for a branch that is not where its caller saw it.
var ErrMoved = errors.New("has moved meanwhile")

// MoveBranch moves a branch that is checked out nowhere from one commit to another. With no from it makes the branch.
func (r Repo) MoveBranch(ctx context.Context, branch string, from, to Hash, why string) error {
	if !filepath.IsLocal(branch) || to == "" {
		return fmt.Errorf("cannot move the branch %q to %q", branch, to)
	}
	_, common, err := r.folders()
	if err := cmp.Or(err, r.CheckFree(ctx, branch)); err != nil {
		return err
	}
	// Only an attempt that is killed leaves this file.
	intent := filepath.Join(common, "mam-move-"+digest(fmt.Sprint(branch, " ", from, " ", to)))
	lock := filepath.Join(common, heads+branch+".lock")
	attempt := func() error {
		// While there is a lock, the file has to keep the time of the attempt that may have left it.
		if _, err := os.Lstat(lock); err != nil {
			if err := os.WriteFile(intent, []byte(to), 0o644); err != nil {
				return err
			}
		}
		return r.swap(ctx, branch, from, to, why)
	}
	var killed time.Time
	if info, err := os.Lstat(intent); err == nil {
		killed = info.ModTime()
	}
	err = attempt()
	if refused(err) && leftBy(lock, to, killed) && os.Remove(lock) == nil {
		err = attempt()
	}
	if err == nil || refused(err) || errors.Is(err, ErrMoved) {
		_ = os.Remove(intent) // one that stays does no harm
	}
	return err
}

// leftBy reports whether a ref's lock is that of a move to a commit. git writes the commit in it just after it
// has made it, so an empty one is known only by having come with an attempt that was killed.
func leftBy(lock string, to Hash, killed time.Time) bool {
	info, err := os.Lstat(lock)
	if err != nil {
		return false
	}
	if info.Size() > 0 {
		return strings.TrimSpace(read(filepath.Dir(lock), filepath.Base(lock))) == string(to)
	}
	return !info.ModTime().Before(killed) && info.ModTime().Before(killed.Add(2*time.Second))
}

func (r Repo) swap(ctx context.Context, branch string, from, to Hash, why string) error {
	// A git that is still alive lets go of its lock within this time.
	g := r.git().set("core.filesRefLockTimeout=1000")
	err := g.run(ctx, "update-ref", "--no-deref", "--create-reflog", "-m", cmp.Or(text.Line(why, 200), "mam"),
		heads+branch, string(to), string(from))
	if !refused(err) {
		return err
	}
	return cmp.Or(r.checkAt(ctx, branch, from), err)
}

func (r Repo) checkAt(ctx context.Context, branch string, commit Hash) error {
	tips, err := r.Tips(ctx, branch)
	if err == nil && tips[0].Commit != commit {
		return fmt.Errorf("the branch %s %w", branch, ErrMoved)
	}
	return err
}

// FastForward moves a branch ahead, along with the checkout that is on it, if there is one. It spares all
// that is uncommitted there, ignored files too, or else changes nothing and names the files that are in the way.
func (r Repo) FastForward(ctx context.Context, branch string, from, to Hash) error {
	if from != "" {
		if ahead, err := r.Contains(ctx, to, from); err != nil || !ahead {
			return cmp.Or(err, fmt.Errorf("%.12s lacks commits of the branch %s, so that is no fast-forward",
				to, branch))
		}
	}
	err := r.MoveBranch(ctx, branch, from, to, "mam: fast-forward")
	busy, ok := errors.AsType[*CheckedOutError](err)
	if !ok {
		return err
	}
	there := r.at(busy.Path)
	private, _, gone := there.folders()
	if gone != nil || unfinished(private) != "" {
		return busy
	}
	if on, err := there.Branch(ctx); err != nil || on != branch {
		return cmp.Or(err, error(busy))
	}
	if err := r.checkAt(ctx, branch, from); err != nil {
		return err
	}
	return there.advance(ctx, branch, from, to)
}

func (r Repo) advance(ctx context.Context, branch string, from, to Hash) error {
	// A branch's name may hold an equals sign, which -c cannot carry.
	g := r.git().with("GIT_REFLOG_ACTION=mam", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=branch."+branch+".mergeOptions", "GIT_CONFIG_VALUE_0=")
	if err := r.checkNoneDeleted(ctx, from, to); err != nil {
		return err
	}
	// Stopped half way, git would leave the user some files of each commit.
	err := g.run(context.WithoutCancel(ctx), "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore",
		"--no-verify-signatures", "--no-stat", "--strategy=recursive", string(to))
	if refused(err) {
		return fmt.Errorf("the branch %s stays where it was: %w", branch, err)
	}
	return err
}

// checkNoneDeleted refuses to bring back a file that the user has deleted, which git would do in silence.
func (r Repo) checkNoneDeleted(ctx context.Context, from, to Hash) error {
	changes, err := r.git().between(ctx, from, to)
	if err != nil {
		return err
	}
	modified := map[string]bool{}
	for _, c := range changes {
		modified[c.path] = c.status != "D"
	}
	var deleted []string
	err = r.git().changes(ctx, func(c change) error {
		if c.status == "D" && modified[c.path] {
			deleted = append(deleted, c.path)
		}
		return nil
	})
	if err == nil && len(deleted) > 0 {
		return fmt.Errorf("%s, which you have deleted in %s, would be written again: commit or undo that first",
			text.Some(deleted), r.Dir)
	}
	return err
}
