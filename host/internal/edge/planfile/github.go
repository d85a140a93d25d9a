package planfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/rule/task"
)

const (
	ghCommand = "gh issue list --limit 1000 --json number,title,body,state,labels,url"
	// ghLimit is how many issues gh lists unless it is told otherwise.
	ghLimit = 30
)

// issueLink is what an issue says of another.
type issueLink struct {
	Number            int
	Title, State, URL string
}

type issueLinks struct {
	Nodes      []issueLink
	TotalCount int
}

type issue struct {
	issueLink
	Body                 *string
	Labels               []struct{ Name string }
	BlockedBy, SubIssues issueLinks
}

// key comes from the address, since every repository has an issue 1.
func (l issueLink) key() task.Key { return task.Key("github:" + strings.ToLower(l.URL)) }

func (l issueLink) isOpen() bool { return l.State == "" || strings.EqualFold(l.State, "open") }

func (r Reader) github(f file, records []record) (task.Batch, error) {
	batch := task.Batch{Format: GitHub, Source: f.source}
	type numbered struct {
		task.Draft
		number int
	}
	var issues []numbered
	var linked []task.Draft
	for _, rec := range records {
		i, err := into[issue](rec)
		if err != nil {
			return batch, err
		}
		if missing := r.missingField(i); missing != "" {
			return batch, rec.place.Errorf("the issue has no `%s`: list the issues with `%s`", missing, ghCommand)
		}
		d, others := r.issueDraft(i, rec.place)
		issues, linked = append(issues, numbered{d, i.Number}), append(linked, others...)
	}
	// gh lists the newest first, and of two tasks the one that was added first starts first.
	slices.SortStableFunc(issues, func(a, b numbered) int { return cmp.Compare(a.number, b.number) })
	for _, i := range issues {
		batch.Drafts = append(batch.Drafts, i.Draft)
	}
	batch.Drafts = withMissing(batch.Drafts, linked)
	if len(records) == ghLimit {
		batch.Notes = []string{fmt.Sprintf("gh lists only %d issues unless it is given --limit.", ghLimit)}
	}
	return batch, nil
}

// withMissing adds those of some drafts whose keys are not there yet.
func withMissing(drafts, more []task.Draft) []task.Draft {
	there := make(map[task.Key]bool, len(drafts))
	for _, d := range drafts {
		there[d.Key] = true
	}
	for _, d := range more {
		if !there[d.Key] {
			drafts, there[d.Key] = append(drafts, d), true
		}
	}
	return drafts
}

func (r Reader) missingField(i issue) string {
	switch {
	case i.Number == 0:
		return "number"
	case i.Title == "":
		return "title"
	case i.Body == nil:
		return "body"
	case i.URL == "":
		return "url"
	case i.Labels == nil && len(r.Labels) > 0:
		return "labels"
	}
	return ""
}

// issueDraft also returns what the issue says of those that it comes after: its blockers and its sub-issues.
func (r Reader) issueDraft(i issue, place task.Place) (d task.Draft, linked []task.Draft) {
	var labels []string
	for _, label := range i.Labels {
		labels = append(labels, label.Name)
	}
	d = task.Draft{Key: i.key(), Standing: r.choose(labels), Title: i.Title, Spec: specOf(*i.Body), Place: place,
		Priority: task.DefaultPriority, Unvetted: len(r.Labels) == 0}
	d.Spec.Goal = paragraphs(d.Spec.Goal, "This is issue "+i.URL)
	if !i.isOpen() {
		d.Standing = task.Finished
	}
	for _, links := range []issueLinks{i.BlockedBy, i.SubIssues} {
		if links.TotalCount > len(links.Nodes) {
			d.Hold = "it comes after more issues than gh has listed"
		}
		for _, link := range links.Nodes {
			link.URL = cmp.Or(link.URL, fmt.Sprintf("%s%d", strings.TrimRight(i.URL, "0123456789"), link.Number))
			other := task.Draft{Key: link.key(), Standing: task.LeftOut, Title: link.URL, Place: place}
			if !link.isOpen() {
				other.Standing = task.Finished
			}
			d.After, linked = append(d.After, other.Key), append(linked, other)
		}
	}
	return d, linked
}
