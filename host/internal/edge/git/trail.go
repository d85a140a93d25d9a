package git

import (
	"context"
	"slices"
	"strings"
)

// edit is what a commit changes from its first parent, by path.
type edit struct {
	commit  Hash
	changes map[string]change
}

// edits returns those of head's own line since a commit, oldest first.
func (g runner) edits(ctx context.Context, since, head Hash) ([]edit, error) {
	line, err := g.line(ctx, "rev-list", "--first-parent", "--reverse", "--parents", string(head), "--not",
		string(since), "--")
	if err != nil || line == "" {
		return nil, err
	}
	var all []edit
	var pairs strings.Builder
	changes := map[Hash]map[string]change{}
	for commit := range strings.Lines(line) {
		family := strings.Fields(commit)
		pairs.WriteString(strings.Join(family[:min(len(family), 2)], " ") + "\n")
		e := edit{Hash(family[0]), map[string]change{}}
		all, changes[e.commit] = append(all, e), e.changes
	}
	var at Hash
	err = g.filter(ctx, strings.NewReader(pairs.String()), rawDiff(func(c change) error {
		changes[at][c.path] = c
		return nil
	}, func(commit Hash) { at = commit }),
		"diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
	return all, err
}

// Trail is a base's history, read forwards to see how far it has followed a branch. A comparison of their tips cannot
// tell that: it is blind to what the branch has done and undone, of which the base may have just the first half.
type Trail struct {
	repo   Repo
	origin Hash
	line   []edit
	// touches lists, by path, the places in the line at which it changes.
	touches map[string][]int
	// at is the place at which the base has taken what was last found.
	at int
}

// Trail starts at the commit from which a branch has left a base.
func (r Repo) Trail(ctx context.Context, origin, base Hash) (*Trail, error) {
	line, err := r.git().edits(ctx, origin, base)
	t := &Trail{repo: r, origin: origin, line: line, touches: map[string][]int{}}
	for i, e := range line {
		for path := range e.changes {
			t.touches[path] = append(t.touches[path], i)
		}
	}
	return t, err
}

// Follow returns how many commits of the branch's own line the base has taken: one by one or some at a time, in their
// order. plain reports whether a commit only merges the base.
func (t *Trail) Follow(ctx context.Context, branch Hash, plain func(Hash) bool) (taken int, err error) {
	if len(t.line) == 0 {
		return 0, nil
	}
	line, err := t.repo.git().edits(ctx, t.origin, branch)
	from, sum := t.origin, map[string]change{}
	for i := 0; i < len(line) && err == nil; i++ {
		e := line[i]
		add(sum, e.changes)
		held := taken > 0 && len(sum) == 0 || taken == i && plain(e.commit)
		if !held && len(sum) > 0 {
			held, err = t.find(ctx, from, e.commit, sum)
		}
		if held {
			taken, from, sum = i+1, e.commit, map[string]change{}
		}
	}
	return taken, err
}

// Has reports whether the base has what a later commit changes, at or after the place up to which it was followed.
func (t Trail) Has(ctx context.Context, commit Hash) (bool, error) {
	changes, err := t.repo.git().between(ctx, commit+"^", commit)
	if err != nil || len(changes) == 0 {
		return err == nil, err
	}
	sum := map[string]change{}
	for _, c := range changes {
		sum[c.path] = c
	}
	return t.find(ctx, commit+"^", commit, sum)
}

// add adds later changes to a sum, from which those drop out that restore a file.
func add(sum, later map[string]change) {
	for path, c := range later {
		if first, there := sum[path]; there {
			c.old, c.oldMode = first.old, first.oldMode
		}
		sum[path] = c
		if c.old == c.new && c.oldMode == c.newMode {
			delete(sum, path)
		}
	}
}

// find moves on to the first place at which the base has the changes between two commits, if there is one.
func (t *Trail) find(ctx context.Context, from, to Hash, changes map[string]change) (bool, error) {
	first := t.at
	var places []int
	for path := range changes {
		touches := t.touches[path]
		if len(touches) == 0 {
			return false, nil
		}
		first, places = max(first, touches[0]), append(places, touches...)
	}
	places = append(slices.DeleteFunc(places, func(i int) bool { return i < first }), first)
	trials := 0
	for _, i := range slices.Compact(slices.Sorted(slices.Values(places))) {
		has, certain := t.compare(i, changes)
		if !certain && trials < mostTrials {
			trials++
			var err error
			has, err = t.repo.gainsNothing(ctx, from, t.line[i].commit, to)
			if err != nil {
				return false, err
			}
		}
		if has {
			t.at = i
			return true, nil
		}
	}
	return false, nil
}

// compare goes by whole files, so it is not certain of one that the base has changed in some other way.
func (t *Trail) compare(at int, changes map[string]change) (has, certain bool) {
	has = true
	for path, wanted := range changes {
		touches := t.touches[path]
		next, _ := slices.BinarySearch(touches, at+1)
		now := t.line[touches[next-1]].changes[path]
		if now.new == wanted.old && now.newMode == wanted.oldMode {
			return false, true
		}
		has = has && now.new == wanted.new && now.newMode == wanted.newMode
	}
	return has, has
}
