package git

import (
	"context"
	"strings"
)

// Commits returns those that one commit has and another lacks.
func (r Repo) Commits(ctx context.Context, from, to Hash) (map[Hash]bool, error) {
	return r.git().commits(ctx, []string{string(to), "^" + string(from)})
}

// Among returns those of some commits that are head or its ancestors.
func (r Repo) Among(ctx context.Context, head Hash, commits []string) (map[Hash]bool, error) {
	g := r.git()
	among, err := g.commits(ctx, commits, "--ignore-missing", "--no-walk")
	if err != nil {
		return nil, err
	}
	outside, err := g.commits(ctx, append([]string{"^" + string(head)}, commits...), "--ignore-missing")
	for commit := range outside {
		delete(among, commit)
	}
	return among, err
}

// Has reports whether the repository has a commit.
func (r Repo) Has(ctx context.Context, commit Hash) (bool, error) {
	_, err := r.git().resolve(ctx, string(commit)+"^{commit}")
	if answeredNo(err) {
		return false, nil
	}
	return err == nil, err
}

func (g runner) commits(ctx context.Context, revisions []string, flags ...string) (map[Hash]bool, error) {
	var listed strings.Builder
	err := g.stream(ctx, strings.NewReader(strings.Join(revisions, "\n")+"\n"), &listed,
		append(append([]string{"rev-list"}, flags...), "--stdin")...)
	commits := map[Hash]bool{}
	for commit := range strings.FieldsSeq(listed.String()) {
		commits[Hash(commit)] = true
	}
	return commits, err
}

// Logged is a commit with its message.
type Logged struct {
	Hash, Message string
	Parents       []string
}

// Line returns the commits on one's first-parent line that another lacks, oldest first.
func (r Repo) Line(ctx context.Context, from, to Hash) (line []Logged, err error) {
	err = r.git().scan(ctx, func(record string) error {
		// rev-list heads each with a line of its own.
		_, record, _ = strings.Cut(strings.TrimPrefix(record, "\n"), "\n")
		family, message, _ := strings.Cut(record, "\n")
		hashes := strings.Fields(family)
		line = append(line, Logged{hashes[0], message, hashes[1:]})
		return nil
	}, "rev-list", "--first-parent", "--reverse", "--encoding=UTF-8", "--format=%H %P%n%B%x00", string(to),
		"--not", string(from), "--")
	return line, err
}

// Sketch makes a commit that is only to be merged with, and is for no branch.
func (r Repo) Sketch(ctx context.Context, tree Hash, message string, parents ...Hash) (Hash, error) {
	return r.git().commit(ctx, tree, message, unsigned, parents...)
}
