package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/text"
)

// Remote is another repository, as this one names it.
type Remote struct {
	Name, URL string
	// Attended lets git ask for a password on the terminal. Otherwise it fails where it would ask.
	Attended bool
}

// Upstream is where a branch's work goes.
type Upstream struct {
	// Branch is its name on Source. Push is the remote that takes other branches, which may be a fork.
	Branch       string
	Source, Push Remote
}

// Upstream returns a branch's. One that follows no remote goes to origin, or to the only remote.
// If that is a fork, and another remote has the address that takes its requests, that is the source.
func (r Repo) Upstream(
	ctx context.Context, branch string, takesRequests func(address string) bool, attended bool,
) (Upstream, error) {
	g := r.git()
	listed, err := g.line(ctx, "remote")
	if err != nil {
		return Upstream{}, err
	}
	names := strings.Fields(listed)
	setting := func(key string) string {
		value, _ := g.line(ctx, "config", "--get", key) // one that is not set is an error
		return value
	}
	u := Upstream{Branch: branch}
	switch source := setting("branch." + branch + ".remote"); {
	case slices.Contains(names, source):
		u.Source.Name = source
		u.Branch = cmp.Or(strings.TrimPrefix(setting("branch."+branch+".merge"), heads), branch)
	case slices.Contains(names, "origin"):
		u.Source.Name = "origin"
	case len(names) == 1:
		u.Source.Name = names[0]
	case len(names) == 0:
		return u, errors.New("the repository has no remote: add one with `git remote add origin URL`")
	default:
		return u, fmt.Errorf("%s follows no remote: choose one with `git branch -u REMOTE/%[1]s %[1]s`", branch)
	}
	u.Push.Name = cmp.Or(setting("branch."+branch+".pushRemote"), setting("remote.pushDefault"), u.Source.Name)
	for _, name := range slices.Concat([]string{u.Source.Name}, names) {
		if takesRequests(setting("remote." + name + ".url")) {
			u.Source.Name = name
			break
		}
	}
	u.Source.Attended, u.Push.Attended = attended, attended
	u.Push.URL, err = g.line(ctx, "remote", "get-url", "--push", "--", u.Push.Name)
	u.Source.URL = u.Push.URL
	if err == nil && u.Source.Name != u.Push.Name {
		u.Source.URL, err = g.line(ctx, "remote", "get-url", "--", u.Source.Name)
	}
	return u, err
}

// Fetch returns where a branch is on a remote, or nothing if it is not there. It gets the commits, and moves no ref.
func (r Repo) Fetch(ctx context.Context, remote Remote, branch string) (Hash, error) {
	g := r.reaching(remote)
	listed, err := g.line(ctx, "ls-remote", "--", remote.URL, heads+branch)
	if err != nil {
		return "", remote.unreachable(err)
	}
	for line := range strings.SplitSeq(listed, "\n") {
		tip, found := strings.CutSuffix(line, "\t"+heads+branch)
		if !found {
			continue
		}
		if there, err := r.Has(ctx, Hash(tip)); there || err != nil {
			return Hash(tip), err
		}
		return Hash(tip), remote.unreachable(r.fetching(ctx, func() error {
			return g.run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no",
				"--", remote.URL, heads+branch)
		}))
	}
	return "", nil
}

// Push moves a remote's branch, and nothing else, unless it has left the commit at which it was seen.
// With no from it makes the branch. The user's pre-push hook runs, since that may upload large files or find secrets.
func (r Repo) Push(ctx context.Context, remote Remote, branch string, from, to Hash) error {
	g := r.reaching(remote)
	g.hooked = true
	var said strings.Builder // by the hook
	err := g.stream(ctx, nil, &said, "push", "--quiet", "--no-follow-tags",
		"--force-with-lease="+heads+branch+":"+string(from), "--", remote.Name, string(to)+":"+heads+branch)
	if err != nil && said.Len() > 0 {
		return fmt.Errorf("%w\n%s", err, strings.TrimSpace(text.End(said.String(), 2000)))
	}
	return err
}

// reaching returns a git that has the user's ways to reach a remote and to log in there.
func (r Repo) reaching(remote Remote) runner {
	g := r.git()
	g.attended, g.claim = remote.Attended, nil // a credential helper may leave a daemon
	g.environ = append([]string{"SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"}, g.environ...)
	if remote.Attended {
		g.environ, g.prompts = scrub(r.Environ), true
	}
	for _, entry := range r.Environ {
		for _, prefix := range []string{"GIT_ASKPASS=", "GIT_SSH", "GIT_SSL", "GIT_HTTP", "GIT_PROXY", "GIT_CONFIG_"} {
			if strings.HasPrefix(entry, prefix) {
				g = g.with(entry)
			}
		}
	}
	return g
}

func (remote Remote) unreachable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("git cannot read the remote %s: %w\nIf it lacks a password, `gh auth setup-git` lends it gh's",
		remote.Name, err)
}

// fetching repeats a fetch that has come upon a worktree which is half made, once mam has finished making that.
func (r Repo) fetching(ctx context.Context, fetch func() error) error {
	failure := fetch()
	if failure == nil || !strings.Contains(failure.Error(), "worktrees/") {
		return failure
	}
	common, err := r.commonDir(ctx)
	if err != nil {
		return failure
	}
	return betweenWorktrees(ctx, common, fetch)
}
