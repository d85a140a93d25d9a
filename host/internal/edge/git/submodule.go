package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

func (r Repo) embedded(name string) error {
	return unfit("%s in %s is an embedded git repository, whose files no commit here can hold: "+
		"make it a submodule, ignore it or move it away", name, r.Dir)
}

// submodule returns the checkout at a path, if one is there.
func (r Repo) submodule(path string) (Repo, bool) {
	sub := r.at(filepath.Join(r.Dir, path))
	_, err := os.Lstat(filepath.Join(sub.Dir, ".git"))
	return sub, err == nil
}

// strays reports whether there are files in a submodule that is not checked out, where git never looks.
func (r Repo) strays(submodule string) bool {
	sub, there := r.submodule(submodule)
	return !there && !vacant(sub.Dir)
}

// checkSubmodules refuses work that a tree's hash would not show.
func (s stage) checkSubmodules(ctx context.Context, tree Hash) error {
	links, err := s.g.gitlinks(ctx, tree)
	if err != nil {
		return err
	}
	for _, link := range links {
		if err := s.checkSubmodule(ctx, tree, link); err != nil {
			return err
		}
	}
	return nil
}

func (s stage) checkSubmodule(ctx context.Context, tree Hash, link entry) error {
	if s.strays(link.path) {
		return unfit("%s in %s is a submodule that is not checked out, so git does not see the files in it: "+
			"move them away, and run `git submodule update --init`", link.path, s.Dir)
	}
	sub, there := s.submodule(link.path)
	if !there {
		return nil
	}
	modules := string(tree) + ":.gitmodules"
	err := s.g.run(ctx, "config", "--blob", modules, "--fixed-value", "--get-regexp",
		`^submodule\..*\.path$`, link.path)
	if refused(err) {
		return s.embedded(link.path)
	} else if err != nil {
		return err
	}
	now, err := sub.Tree(ctx)
	if err != nil {
		return err
	}
	recorded, err := sub.TreeOf(ctx, link.hash)
	if err != nil && !refused(err) {
		return err
	}
	if now != recorded {
		const advice = "commit them there and `git add` it, or undo them"
		return unfit("the submodule %s in %s has uncommitted changes: %s", link.path, s.Dir, advice)
	}
	return nil
}

// Share copies the commits that a tree's submodules are at to another checkout's, where those lack them.
// A submodule in a worktree has a repository of its own, which goes with that worktree.
func (r Repo) Share(ctx context.Context, tree Hash, to Repo) error {
	links, err := r.git().gitlinks(ctx, tree)
	if err != nil {
		return err
	}
	return r.share(ctx, links, to)
}

func (r Repo) share(ctx context.Context, links []entry, to Repo) error {
	for _, link := range links {
		source, here := r.submodule(link.path)
		target, there := to.submodule(link.path)
		if !here || !there || target.git().run(ctx, "cat-file", "-e", string(link.hash)) == nil {
			continue
		}
		if err := source.Share(ctx, link.hash, target); err != nil {
			return err
		}
		refspec := fmt.Sprintf("%s:refs/mam/landed/%[1]s", link.hash)
		g := target.git().set("protocol.file.allow=always").set("protocol.version=2")
		fetch := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", source.Dir, refspec}
		if err := g.run(ctx, fetch...); err != nil {
			return err
		}
	}
	return nil
}
