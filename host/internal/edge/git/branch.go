package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/text"
)

const heads = "refs/heads/"

// Tips returns where each branch is, in order. A missing one has the zero Snapshot.
func (r Repo) Tips(ctx context.Context, branches ...string) ([]Snapshot, error) {
	if len(branches) == 0 {
		return nil, nil
	}
	args := []string{"for-each-ref", "--format=%(refname) %(objectname) %(tree)"}
	for _, branch := range branches {
		args = append(args, heads+branch)
	}
	out, err := r.git().line(ctx, args...)
	if err != nil {
		return nil, err
	}
	found := map[string]Snapshot{}
	for line := range strings.SplitSeq(out, "\n") {
		if fields := strings.Split(line, " "); len(fields) == 3 {
			found[fields[0]] = Snapshot{Hash(fields[1]), Hash(fields[2])}
		}
	}
	tips := make([]Snapshot, len(branches))
	for i, branch := range branches {
		tips[i] = found[heads+branch]
	}
	return tips, nil
}

// Branch returns the name of the branch that is checked out, or nothing if HEAD is detached.
func (r Repo) Branch(ctx context.Context) (string, error) {
	ref, err := r.git().branch(ctx)
	return strings.TrimPrefix(ref, heads), err
}

// CheckBranch fails unless a name is that of a plain branch, or one can be made with it.
func (r Repo) CheckBranch(ctx context.Context, branch string) error {
	g := r.git()
	ref, err := g.branchRef(ctx, branch)
	if err != nil {
		return err
	}
	if target, err := g.line(ctx, "symbolic-ref", "--quiet", ref); err == nil {
		return fmt.Errorf("%s is only another name for %s: choose a plain branch", branch, target)
	}
	out, err := g.line(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", heads)
	others := strings.Split(out, "\n")
	if err != nil || slices.Contains(others, branch) {
		return err
	}
	// A ref is a file, and many disks ignore case.
	wanted := strings.ToLower(branch)
	for _, other := range others {
		if taken := strings.ToLower(other); within(taken, wanted) || within(wanted, taken) {
			return fmt.Errorf("the branch %s cannot be made while there is a branch %s: "+
				"rename that with `git branch -m %s NEW`, or choose another name", branch, other, text.Quote(other))
		}
	}
	return nil
}

// Contains reports whether a commit is head or one of its ancestors. One that no longer exists is not.
func (r Repo) Contains(ctx context.Context, head, commit Hash) (bool, error) {
	g := r.git()
	err := g.run(ctx, "merge-base", "--is-ancestor", string(commit), string(head))
	if err == nil || answeredNo(err) {
		return err == nil, nil
	}
	if _, missing := g.resolve(ctx, string(commit)+"^{commit}"); refused(err) && answeredNo(missing) {
		return false, nil
	}
	return false, err
}

// CheckedOutError is a branch that is in use in a checkout, whose next commit would undo a move.
type CheckedOutError struct{ Branch, Path string }

func (e *CheckedOutError) Error() string {
	advice := fmt.Sprintf("leave it with `git -C %s switch --detach`", text.Quote(e.Path))
	if private := repositoryIn(e.Path); private == "" {
		advice = "that checkout has gone, so run `git worktree prune`"
	} else if operation := unfinished(private); operation != "" {
		advice = "finish or abort the git " + operation + " there, and if it is then still in the way, " + advice
	}
	return fmt.Sprintf("the branch %s is checked out in %s: %s", e.Branch, e.Path, advice)
}

// CheckFree returns a [CheckedOutError] if any worktree has a branch checked out, or is rebasing or bisecting it.
// It reads git's files, since no command of git's tells the last two.
func (r Repo) CheckFree(ctx context.Context, branch string) error {
	_, common, err := r.folders()
	if err != nil {
		return err
	}
	bare := coreBare.MatchString(read(common, "config") + read(common, "config.worktree"))
	if !bare && r.uses(ctx, common, common, branch) {
		return &CheckedOutError{branch, mainCheckout(r.Dir)}
	}
	linked, _ := os.ReadDir(filepath.Join(common, "worktrees"))
	for _, entry := range linked {
		private := filepath.Join(common, "worktrees", entry.Name())
		if !r.uses(ctx, common, private, branch) {
			continue
		}
		back := strings.TrimSuffix(read(private, "gitdir"), "\n")
		if !filepath.IsAbs(back) {
			back = filepath.Join(private, back)
		}
		return &CheckedOutError{branch, filepath.Dir(back)}
	}
	return context.Cause(ctx)
}

// uses reports whether the checkout that has a private folder is on a branch, or will return to it.
func (r Repo) uses(ctx context.Context, common, private, branch string) bool {
	ref := heads + branch
	lines := func(name string) []string {
		path := filepath.Join(private, name)
		return strings.Split(read(filepath.Dir(path), filepath.Base(path)), "\n")
	}
	for _, name := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "rebase-merge/update-refs"} {
		if slices.Contains(lines(name), ref) {
			return true
		}
	}
	if lines("BISECT_START")[0] == branch {
		return true
	}
	on, attached := strings.CutPrefix(lines("HEAD")[0], "ref: ")
	if !attached || on == ref {
		return attached
	}
	// HEAD may name the branch through another name, or be the stand-in of a repository whose refs are in tables.
	alias := strings.HasPrefix(read(filepath.Join(common, filepath.Dir(on)), filepath.Base(on)), "ref: ")
	if alias || on == heads+".invalid" {
		resolved, _ := r.git().at(private, r.Dir).branch(ctx)
		on = cmp.Or(resolved, on)
	}
	return on == ref
}
