package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Depot is the remote that carries commits between machines. mam writes only refs below refs/mam/ there, runs no hook
// for that, and moves no ref here.
type Depot struct {
	repo    Repo
	address string
}

// Depot returns the one that a remote's name or an address stands for. It reaches nothing.
func (r Repo) Depot(ctx context.Context, remote string) Depot {
	// By its address, since a remote's own settings could push or fetch more than is asked.
	address, err := r.git().line(ctx, "remote", "get-url", "--push", "--", remote)
	if err != nil {
		address = remote
	}
	return Depot{r, address}
}

// String is the address, without a login that it may hold.
func (d Depot) String() string {
	u, err := url.Parse(d.address)
	if err != nil || u.User == nil || u.Scheme == "ssh" {
		return d.address
	}
	u.User = nil
	return u.String()
}

// ErrWithdrawn says that the depot answers, and a ref is not there as it was expected.
var ErrWithdrawn = errors.New("is not on the git remote")

func (d Depot) run(ctx context.Context, g runner, args ...string) (string, error) {
	var complaints strings.Builder
	g.complaints = &complaints
	out, err := g.line(ctx, args...)
	if err == nil {
		return out, nil
	}
	said, _, _ := strings.Cut(strings.TrimSpace(complaints.String()), "\n\n") // the rest is advice
	if ctx.Err() != nil {
		said = context.Cause(ctx).Error()
	}
	if strings.Contains(said, "shallow update not allowed") {
		said = "it lacks the history that this shallow clone lacks too: run `git fetch --unshallow` here"
	}
	said = strings.ReplaceAll(cmp.Or(said, err.Error()), d.address, d.String())
	return "", fmt.Errorf("git %s fails with the remote %s: %s", args[0], d, said)
}

func (d Depot) git() runner { return d.repo.reaching(Remote{}) }

// push takes the source of each ref, which is empty for one to delete.
func (d Depot) push(ctx context.Context, guard string, refs ...Ref) error {
	args := []string{
		"push", "--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no", guard,
		"--", d.address,
	}
	for _, ref := range refs {
		if !isOwnRef(ref.Name) {
			return notOwnRef(ref.Name)
		}
		args = append(args, string(ref.Target)+":"+ref.Name)
	}
	_, err := d.run(ctx, d.git(), args...)
	return err
}

// Put sets a ref.
func (d Depot) Put(ctx context.Context, ref string, commit Hash) error {
	return d.push(ctx, "--force", Ref{ref, commit})
}

// Swap moves a ref that is still at one commit to another. It may be repeated, and never brings a removed ref back.
func (d Depot) Swap(ctx context.Context, ref string, from, to Hash) error {
	refusal := d.push(ctx, "--force-with-lease="+ref+":"+string(from), Ref{ref, to})
	if refusal == nil {
		return nil
	}
	there, err := d.List(ctx, ref)
	switch {
	case err != nil || slices.Contains(there, Ref{ref, from}):
		return refusal
	case slices.Contains(there, Ref{ref, to}):
		return nil
	}
	return d.withdrawn(ref)
}

func (d Depot) withdrawn(ref string) error { return fmt.Errorf("%s %w %s", ref, ErrWithdrawn, d) }

// Get fetches the commit that a ref should hold. With wary it refuses objects that git finds malformed.
func (d Depot) Get(ctx context.Context, ref string, commit Hash, wary bool) error {
	failure := d.repo.fetching(ctx, func() error {
		_, err := d.run(ctx, d.git().set(fmt.Sprint("fetch.fsckObjects=", wary)), "fetch", "--quiet", "--no-tags",
			"--no-write-fetch-head", "--no-prune", "--recurse-submodules=no", "--", d.address, ref)
		return err
	})
	if failure != nil {
		if there, err := d.List(ctx, ref); err != nil || len(there) > 0 {
			return failure
		}
	}
	has, err := d.repo.Has(ctx, commit)
	if err == nil && (failure != nil || !has) {
		return d.withdrawn(ref)
	}
	return err
}

// List returns the refs that a name or a pattern matches.
func (d Depot) List(ctx context.Context, pattern string) (refs []Ref, err error) {
	out, err := d.run(ctx, d.git(), "ls-remote", "--", d.address, pattern)
	for line := range strings.Lines(out) {
		target, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		// git matches a pattern with the end of a name too.
		if strings.HasPrefix(name, strings.TrimSuffix(pattern, "*")) {
			refs = append(refs, Ref{name, Hash(target)})
		}
	}
	return refs, err
}

// Remove deletes some refs, wherever they point.
func (d Depot) Remove(ctx context.Context, names ...string) error {
	const atOnce = 200
	for some := range slices.Chunk(names, atOnce) {
		refs := make([]Ref, len(some))
		for i, name := range some {
			refs[i].Name = name
		}
		if err := d.push(ctx, "--force", refs...); err != nil {
			return err
		}
	}
	return nil
}

// Wrap commits a tree, or a commit's, with no signature and under no ref.
func (r Repo) Wrap(ctx context.Context, files Hash, message string, parents ...Hash) (Snapshot, error) {
	tree, err := r.TreeOf(ctx, files)
	if err != nil {
		return Snapshot{}, err
	}
	commit, err := r.git().commit(ctx, tree, message, unsigned, parents...)
	return Snapshot{commit, tree}, err
}

// Blank makes a commit with no files and no history.
func (r Repo) Blank(ctx context.Context, message string) (Hash, error) {
	tree, err := r.git().hash(ctx, "mktree")
	if err != nil {
		return "", err
	}
	return r.git().commit(ctx, tree, message, unsigned)
}

// Init returns the repository in a folder of mam's own, and first makes it, with a blank commit, if need be.
func Init(ctx context.Context, dir string, environ []string) (Repo, error) {
	r := Repo{Dir: dir, Environ: environ}
	err := os.MkdirAll(dir, 0o700)
	if err == nil && !isCheckout(dir) {
		err = r.git().run(ctx, "init", "--quiet")
	}
	if err == nil {
		_, err = r.git().resolve(ctx, "HEAD")
	}
	if !refused(err) || !isCheckout(dir) {
		return r, err
	}
	first, err := r.Blank(ctx, "A repository of mam's own")
	if err != nil {
		return r, err
	}
	return r, r.git().run(ctx, "update-ref", "HEAD", string(first))
}

// InRepository reports whether a place is in a checkout.
func (p Place) InRepository() bool { return isCheckout(Top(p.Folder)) }

// UsesLFS reports whether a commit's attributes keep any file in Git LFS, whose contents no push of mam's would carry.
func (r Repo) UsesLFS(ctx context.Context, commit Hash) (bool, error) {
	err := r.git().run(ctx, "grep", "--quiet", "--extended-regexp", "-e", "^[^#]*filter=lfs", string(commit), "--",
		":(glob)**/.gitattributes")
	if answeredNo(err) {
		return false, nil
	}
	return err == nil, err
}
