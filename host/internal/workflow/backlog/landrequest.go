package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/gh"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/planfile"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
)

// PullRequest asks that a landing be pushed, and a pull request opened or updated. Nothing else in mam pushes.
type PullRequest struct {
	// Attended lets git ask for a password on the terminal.
	Attended bool
	// Body sums some tasks up in at most room bytes, in which no agent's text refers to an issue.
	Body func(board *task.Board, stored task.Backlog, ids []task.ID, room int) string
}

// forge is where a landing's pull request goes.
type forge struct {
	git.Upstream
	gh.Repository
	// base is where the remote has the base, and pushed where it has the request's branch.
	base, pushed git.Hash
	head         string
	last         gh.Request
}

// reachForge finds what a pull request needs, before any time is spent on the gate.
func (l *lander) reachForge(ctx context.Context) (f forge, err error) {
	client := gh.Client{Program: mux.Environ(l.Environ).Program("gh"), Folder: l.repo.Dir, Environ: l.Environ}
	if client.Program == "" {
		return f, errors.New("a pull request needs gh, which is not on PATH: install it from https://cli.github.com, " +
			"or land with --branch and push that yourself")
	}
	// git has the better words for a missing remote.
	var unreached error
	f.Repository, unreached = client.Repository(ctx)
	f.Upstream, err = l.repo.Upstream(ctx, l.line.Base, f.At, l.req.Pull.Attended)
	if err := cmp.Or(err, unreached); err != nil {
		return f, err
	}
	f.base, err = l.repo.Fetch(ctx, f.Source, f.Branch)
	if err != nil {
		return f, err
	}
	return f, l.checkNotAhead(ctx, f)
}

func (l *lander) checkNotAhead(ctx context.Context, f forge) error {
	// A feature branch may follow main, to which it is not to be pushed.
	cure := fmt.Sprintf("`git push -u %s %s` first", text.Quote(f.Source.Name), text.Quote(l.line.Base))
	if f.Source.Name != f.Push.Name {
		cure = "land with --branch, and open the request yourself"
	}
	if f.base == "" {
		return fmt.Errorf("%s has no branch %s for a pull request to go to: %s", f.Source.Name, f.Branch, cure)
	}
	if has, err := l.repo.Contains(ctx, f.base, l.base.Commit); has || err != nil {
		return err
	}
	return fmt.Errorf("%s has commits that %s/%s lacks, and the pull request would publish them too: %s",
		l.line.Base, f.Source.Name, f.Branch, cure)
}

// findRequest chooses the branch of the pull request, and reads how that stands.
func (l *lander) findRequest(ctx context.Context, ids []task.ID) (err error) {
	f := &l.forge
	if earlier, there := l.line.Requested(ids); l.req.Branch == "" && there {
		l.outlet = earlier
	} else if l.req.Branch == "" {
		// Colleagues have tasks with the same ids, so the name is from a commit.
		first := slices.IndexFunc(l.steps, func(s task.Step) bool { return l.taken[s.Hash] && !s.Landed })
		l.outlet = l.line.Outlet(fmt.Sprintf("%spr-%.8s", git.BranchPrefix, l.steps[max(first, 0)].Hash))
	}
	f.head = f.Head(f.Push.URL, l.outlet.Branch)
	f.last, err = f.Latest(ctx, f.head, f.Branch)
	if err != nil {
		return err
	}
	if f.last.Merged() && f.base != l.base.Commit {
		if pulled, err := l.repo.Contains(ctx, l.base.Commit, git.Hash(f.last.MergeCommit)); err != nil || !pulled {
			return cmp.Or(err, fmt.Errorf("%s is merged, and %s lacks that: `git pull` first", f.last.URL, l.line.Base))
		}
	}
	f.pushed, err = l.repo.Fetch(ctx, f.Push, l.outlet.Branch)
	if err == nil && f.pushed != "" && l.outlet.Pushed == "" && !slices.Contains(l.outlet.Tips, string(f.pushed)) {
		return fmt.Errorf("%s has a branch %s that mam has not pushed: give --branch a new name", f.Push.Name,
			l.outlet.Branch)
	}
	return cmp.Or(err, l.checkNotAhead(ctx, *f))
}

// withOthers returns what to push for a tip: that, unless somebody else has pushed to the branch.
func (l *lander) withOthers(ctx context.Context, tip git.Hash) (git.Hash, error) {
	f := l.forge
	if f.pushed == "" || slices.Contains(l.outlet.Tips, string(f.pushed)) {
		return tip, nil
	}
	kept, err := l.repo.Contains(ctx, tip, f.pushed)
	if err == nil && !kept && f.last.Merged() {
		kept, err = l.repo.Landed(ctx, f.pushed, f.base)
	}
	if err != nil || kept {
		return tip, err
	}
	if l.outlet.Pushed == string(tip) {
		return f.pushed, nil
	}
	merged, err := l.checkout.Merge(ctx, git.Hash(l.outlet.Pushed), f.pushed, tip)
	if err != nil {
		return "", err
	}
	if len(merged.Conflicts) > 0 {
		return "", fmt.Errorf("nothing was pushed: somebody has pushed commits to %s that conflict with the tasks in "+
			"%s. Take them in with `git switch %s && git pull --no-rebase %s %[1]s`, and switch back, or give "+
			"--branch a new name", l.outlet.Branch, text.Some(merged.Conflicts), l.orders.Into, f.Push.Name)
	}
	l.req.Say("Somebody has pushed to %s. Their commits are kept, and the gate has not run on them.", l.outlet.Branch)
	return l.commit(ctx, merged.Tree, "Merge "+l.orders.Into+" into "+l.outlet.Branch, f.pushed, tip)
}

// request pushes a landing, and opens its pull request or brings that up to date.
func (l *lander) request(ctx context.Context, landing *Landing) error {
	f := l.forge
	tip, err := l.withOthers(ctx, landing.To)
	if err != nil {
		return err
	}
	draft, err := l.draft(ctx, *landing)
	if err != nil {
		return err
	}
	if tip != f.pushed {
		l.req.Say("Pushing %s to %s.", l.outlet.Branch, f.Push.Name)
		if err := l.repo.Push(ctx, f.Push, l.outlet.Branch, f.pushed, tip); err != nil {
			return err
		}
	}
	l.outlet.Pushed = string(landing.To)
	if err := l.keepOutlet(ctx); err != nil {
		return err
	}
	var made gh.Request
	title := draft.Title
	if f.last.Open() {
		if f.last.Title != l.outlet.Title && l.outlet.Title != "" { // a person has chosen it
			draft.Title = ""
		}
		draft.Body = withOwnWords(f.last.Body, draft.Body)
		made, err = f.Update(ctx, f.last.Number, draft)
	} else {
		draft.Head, draft.Base = f.head, f.Branch
		made, err = f.Create(ctx, draft)
	}
	if err != nil {
		return fmt.Errorf("%s is pushed, but its pull request is not written, so run this again: %w",
			l.outlet.Branch, err)
	}
	landing.Request, landing.Opened = made.URL, !f.last.Open()
	l.outlet.Request, l.outlet.Title = made.URL, title
	l.note(ctx, "%s has %s, at %.12s", made.URL, task.Join(l.outlet.Tasks, ", "), tip)
	return l.keepOutlet(ctx)
}

func (l *lander) keepOutlet(ctx context.Context) error {
	return l.changeLine(context.WithoutCancel(ctx), func(_ *registry.Tx, line *task.Line) error {
		line.Keep(l.outlet)
		return nil
	})
}

// What a person writes in a request's body outside these marks is kept.
const bodyBegins, bodyEnds = "<!-- mam -->", "<!-- /mam -->"

func withOwnWords(old, body string) string {
	before, rest, _ := strings.Cut(old, bodyBegins)
	_, after, ends := strings.Cut(rest, bodyEnds)
	if !ends && rest != "" { // nothing tells mam's words from a person's
		after = "\n" + rest
	}
	before = strings.TrimSpace(before)
	if before != "" {
		before += "\n\n"
	}
	return before + body + after
}

// closing matches the words with which GitHub has an issue closed, up to the issue.
const closing = `(?i)\b(clos|fi|resolv)((?:e[sd]?|x(?:e[sd])?)\W*\S*(?:#|gh-|/issues/|/pull/)\d+)`

func (l *lander) draft(ctx context.Context, landing Landing) (gh.Draft, error) {
	stored, err := l.Registry.Backlog(ctx, l.Workspace)
	closes := regexp.MustCompile(closing)
	var titles []string
	var issues strings.Builder
	ids := slices.Concat(landing.Tasks, landing.Reverted)
	for i, id := range ids {
		t, err := l.board.Get(id)
		if err != nil || t.Takes != "" && len(ids) > 1 {
			continue
		}
		if words := closes.FindString(t.Title); words != "" {
			l.req.Say("mam: warning: the title of %s says %q, and GitHub acts on that in its commit.", id, words)
		}
		if i >= len(landing.Tasks) {
			titles = append(titles, fmt.Sprintf("Revert %q", t.Title))
			continue
		}
		titles = append(titles, t.Title)
		if address, is := planfile.Issue(t.Key); is && l.forge.Issue(address) != "" {
			fmt.Fprintf(&issues, "Closes %s\n", l.forge.Issue(address))
		}
	}
	title := cmp.Or(text.Some(titles), "Merge "+l.orders.Into)
	if len(titles) > 1 {
		title = fmt.Sprintf("%d tasks: %s", len(titles), title)
	}
	// A squash makes the title a commit's. The word joiner is not seen, and keeps that from closing an issue.
	title = closes.ReplaceAllString(text.Line(title, 200), "${1}\u2060${2}")
	// The rest is for a person's own words.
	room := gh.MaxBody*3/4 - issues.Len()
	summary := l.req.Pull.Body(l.board, stored, ids, room)
	return gh.Draft{Title: title, Body: fmt.Sprintf("%s\n%s\n%s\n%s", bodyBegins, summary, &issues, bodyEnds)}, err
}
