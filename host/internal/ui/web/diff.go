package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/web/markup"
)

// The bounds of a diff. A page begins with the first, over all of a task's patches. Files that it has no room for are
// folded, and each is then shown on request within the second.
const (
	firstFiles, firstLines, firstBytes = 100, 2500, 256 << 10
	mostLines, mostBytes               = 10_000, 1 << 20
	// largeFile is the number of changed lines past which a file is folded even if there is room.
	largeFile = 600
	// mostListed is how many files of a patch have a place on the page at all.
	mostListed = 500
	// mostRead is how many bytes are taken from git at once. It holds both sides of any file that git compares.
	mostRead    = 4 * git.LargestCompared
	linesAround = 3
	gitPatience = 15 * time.Second
)

// diff is what a task has written.
type diff struct {
	Task task.Task
	// Version is another whenever the page would show other patches.
	Version string
	// Patches has the latest first.
	Patches []patch
	// Read is set once they have their files.
	Read bool
}

type patch struct {
	task.Patch
	Heading string
	Files   []file
	// Changed counts the files, and Unlisted those that Files lacks.
	Changed, Unlisted, Added, Removed int
	Trouble                           error
}

func diffOf(t task.Task) diff {
	d := diff{Task: t}
	for i, p := range t.Patches() {
		heading := "Merged"
		switch {
		case !p.Merged && (t.Status.Lost() || t.Status == task.Merged):
			heading = "Not merged"
		case !p.Merged:
			heading = "Work so far"
		case t.Status == task.Reverted:
			heading = "Reverted"
		case i > 0:
			heading = fmt.Sprint("Rework ", i)
		}
		d.Patches = slices.Insert(d.Patches, 0, patch{Patch: p, Heading: heading})
	}
	d.Version = digest(fmt.Append(nil, d.Patches, t.Status == task.Merged && len(d.Patches) == 0))
	return d
}

func (s *Server) diffPart(r *http.Request) (page[diff], error) {
	t, _, err := s.taskOf(r)
	d := diffOf(t)
	s.readDiff(r.Context(), &d)
	return page[diff]{Part: "diff", Data: d}, err
}

// readDiff leaves its errors in the patches, so that the rest of the page is shown without them.
func (s *Server) readDiff(ctx context.Context, d *diff) {
	ctx, cancel := withGitPatience(ctx)
	defer cancel()
	d.Read = true
	left := room{firstFiles, firstLines, firstBytes}
	for i := range d.Patches {
		p := &d.Patches[i]
		c, err := s.compare(ctx, d.Task.ID, p.Patch)
		if err == nil {
			err = c.fill(ctx, p, &left)
		}
		p.Trouble = err
	}
}

func withGitPatience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, gitPatience, fmt.Errorf("it took over %s", gitPatience))
}

// room is what a page may still show.
type room struct{ files, lines, bytes int }

// take reports whether there is room for one more file, and if so gives it that.
func (r *room) take(lines, bytes int) bool {
	if r.files == 0 || lines > r.lines || bytes > r.bytes {
		return false
	}
	*r = room{r.files - 1, r.lines - lines, r.bytes - bytes}
	return true
}

// comparison is the files of one patch, of which no line has been read yet.
type comparison struct {
	task     task.ID
	repo     git.Repo
	from, to git.Hash
	files    []git.FileChange
}

func (s *Server) compare(ctx context.Context, id task.ID, p task.Patch) (c comparison, err error) {
	c.task, c.from, c.to = id, git.Hash(p.From), git.Hash(p.To)
	c.repo, err = git.Open(ctx, git.Place{Workspace: s.Workspace}.Home(), s.Backlog.Environ)
	if err == nil {
		c.files, err = c.repo.Compare(ctx, c.from, c.to)
	}
	if err == nil {
		err = c.repo.Weigh(ctx, c.listed())
	}
	return c, err
}

func (c comparison) listed() []git.FileChange { return c.files[:min(len(c.files), mostListed)] }

func (c comparison) read(ctx context.Context, around int, files ...git.FileChange) (markup.Patch, error) {
	if len(files) == 0 {
		return nil, nil
	}
	data, err := c.repo.Patch(ctx, c.from, c.to, files, around, mostRead)
	if err != nil {
		return nil, err
	}
	return markup.ReadPatch(data)
}

func (c comparison) fill(ctx context.Context, p *patch, left *room) error {
	p.Changed, p.Unlisted = len(c.files), len(c.files)-len(c.listed())
	for _, f := range c.files {
		p.Added, p.Removed = p.Added+f.Added, p.Removed+f.Removed
	}
	var wanted []git.FileChange
	guess := *left
	for i := range c.listed() {
		f := c.file(i)
		p.Files = append(p.Files, f)
		grown := int(max(f.New.Size-f.Old.Size, f.Old.Size-f.New.Size))
		if f.Foldable && f.Why == "" && guess.take(f.Added+f.Removed, grown) {
			wanted = append(wanted, f.FileChange)
		}
	}
	read, err := c.read(ctx, linesAround, wanted...)
	pen := newPen()
	for i := range p.Files {
		f := &p.Files[i]
		hunks := read.Of(f.FileChange)
		if f.Foldable && f.Why == "" && len(hunks) > 0 && left.take(hunks.Size()) {
			f.Rows = pen.Rows(f.Path(), hunks)
		}
	}
	return err
}

var errOtherDiff = errors.New("the task's diff has changed since this page was loaded")

// filePart shows one file on request: its changes, or with ?whole all of its lines.
func (s *Server) filePart(r *http.Request) (p page[file], _ error) {
	t, _, err := s.taskOf(r)
	if err != nil {
		return p, err
	}
	patches := t.Patches()
	i := slices.IndexFunc(patches, func(p task.Patch) bool { return p.To == r.PathValue("to") })
	if i < 0 {
		return p, fmt.Errorf("%w: %w", errNoPage, errOtherDiff)
	}
	ctx, cancel := withGitPatience(r.Context())
	defer cancel()
	c, err := s.compare(ctx, t.ID, patches[i])
	n, notNumber := strconv.Atoi(r.PathValue("file"))
	if err != nil || notNumber != nil || n < 0 || n >= len(c.listed()) || !c.file(n).Foldable {
		return p, cmp.Or(err, errNoPage)
	}
	f, around := c.file(n), linesAround
	if f.Partial && r.URL.Query().Has("whole") {
		f.Partial, around = false, firstBytes
	}
	read, err := c.read(ctx, around, f.FileChange)
	hunks := read.Of(f.FileChange)
	if lines, bytes := hunks.Size(); lines == 0 || lines > 2*mostLines || bytes > mostBytes {
		f.Foldable, f.Why, f.Elsewhere = false, tooLarge, true
	} else {
		f.Rows = newPen().Rows(f.Path(), hunks)
	}
	return page[file]{Part: "file", Data: f}, err
}
