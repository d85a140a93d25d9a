package git

import (
	"context"
	"slices"
	"strings"
)

// Commits returns those that one commit has and another lacks.
func (r Repo) Commits(ctx context.Context, from, to Hash) (map[Hash]bool, error) {
	return r.git().commits(ctx, []Hash{to, "^" + from})
}

// Among returns those of some commits that are head or its ancestors.
func (r Repo) Among(ctx context.Context, head Hash, commits []Hash) (map[Hash]bool, error) {
	g := r.git()
	among, err := g.commits(ctx, commits, "--ignore-missing", "--no-walk")
	if err != nil {
		return nil, err
	}
	outside, err := g.commits(ctx, append([]Hash{"^" + head}, commits...), "--ignore-missing")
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

// commits is revisions for the commits alone.
func (g runner) commits(ctx context.Context, revisions []Hash, args ...string) (map[Hash]bool, error) {
	lines, err := g.revisions(ctx, revisions, args...)
	commits := map[Hash]bool{}
	for _, line := range lines {
		commits[line[0]] = true
	}
	return commits, err
}

// revisions gives rev-list any number of commits, and returns the hashes on each line that it prints.
func (g runner) revisions(ctx context.Context, commits []Hash, args ...string) (lines [][]Hash, err error) {
	if len(commits) == 0 {
		return nil, nil
	}
	var in, out strings.Builder
	for _, commit := range commits {
		in.WriteString(string(commit) + "\n")
	}
	err = g.stream(ctx, strings.NewReader(in.String()), &out,
		slices.Concat([]string{"rev-list"}, args, []string{"--stdin", "--"})...)
	for line := range strings.Lines(out.String()) {
		var hashes []Hash
		for hash := range strings.FieldsSeq(line) {
			hashes = append(hashes, Hash(hash))
		}
		lines = append(lines, hashes)
	}
	return lines, err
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
