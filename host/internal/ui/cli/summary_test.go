package cli

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
)

// aNight sums up some tasks with these words as titles, reasons and remarks. t1 has failed, and t2 deleted a test.
func aNight(dice *rand.Rand, tasks int, words ...string) view.Summary {
	pick := func() string { return strings.Repeat(words[dice.IntN(len(words))]+" ", 1+dice.IntN(8)) }
	board := new(task.Board)
	for id := task.ID(1); int(id) <= tasks; id++ {
		t := task.Task{ID: id, Title: pick(), Status: task.Waiting, After: []task.ID{1}}
		switch roll := dice.IntN(6); {
		case id == 1:
			t.Status, t.Detail, t.After = task.Failed, pick(), nil
		case id == 2 || roll > 0:
			t.After, t.Flaky, t.Intent.Commit = nil, roll == 1, fmt.Sprintf("%040d", id)
			t.Intent.Size, t.Remarks = task.Size{Files: 1, Added: dice.IntN(5000)}, []string{pick()}[:roll%2]
			if id == 2 {
				t.Intent.Size.DeletedTests = []string{pick()}
			}
			t.Arrive(task.DefaultBranch, time.Now())
		}
		board.Put(t)
	}
	stored := task.Backlog{}
	stored.Run.Orders.Into = task.DefaultBranch
	return view.Summarize(board, stored, nil, "mam", time.Time{})
}

func TestASummaryFitsItsScreenAndKeepsWhatMattersMost(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		p := summaryPage{
			width: 60 + dice.IntN(80), height: 24 + dice.IntN(40), all: "mam summary --all",
			aimed: func(s string) string { return s },
		}
		tasks := 2 + dice.IntN(60)
		s := aNight(dice, tasks, "Round once", "긴 제목입니다", "a\nb\t\x1b[2J", strings.Repeat("W", 90))
		page := p.fit(s)
		lines := strings.Split(page, "\n")
		if len(lines) > p.height || strings.Contains(page, "\x1b") {
			t.Fatalf("%d lines, or an escape, on a screen of %d:\n%s", len(lines), p.height, page)
		}
		for _, line := range lines {
			if ansi.StringWidth(line) > p.width {
				t.Fatalf("%q is wider than %d", line, p.width)
			}
		}
		listed := regexp.MustCompile(`(?m)^  t\d+ `)
		whole := len(listed.FindAllString(page, -1)) == tasks
		if !strings.Contains(page, "\n  t1 ") || !strings.Contains(page, "! deleted tests") ||
			!strings.Contains(page, "mam task land") || whole == strings.Contains(page, "Not shown") {
			t.Fatalf("of %d tasks, something that matters is left out:\n%s", tasks, page)
		}
		p.height = everything
		if all := p.fit(s); len(listed.FindAllString(all, -1)) != tasks {
			t.Fatalf("want all %d tasks in:\n%s", tasks, all)
		}
	}
}

func TestInMarkdownAgentsTextStaysTextWithinGitHubsLimit(t *testing.T) {
	s := aNight(rand.New(rand.NewPCG(1, 2)), 2000, "<img src=x>", "![a](http://a.test/b)", "a | b", "@someone",
		"closes #1", "www.a.test", "\n# *a* `")
	page := s.Markdown()
	var shown bytes.Buffer
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := github.Convert([]byte(page), &shown); err != nil {
		t.Fatal(err)
	}
	if found := regexp.MustCompile(`<(img|a|em|h1)\b|@someone|#1`).FindString(shown.String()); found != "" {
		t.Errorf("the page has %q", found)
	}
	if len(page) > view.MaxMarkdown || !strings.Contains(page, "Not shown") ||
		!strings.Contains(shown.String(), "a | b") {
		t.Errorf("%d bytes:\n%.2000s", len(page), page)
	}
}

func TestSinceIsADurationATimeOrADate(t *testing.T) {
	now := time.Date(2030, 1, 31, 7, 30, 0, 0, time.FixedZone("", 9*3600))
	for typed, want := range map[string]string{
		"12h": "30 19:30", "2D": "29 07:30", "22:00": "30 22:00", "07:00": "31 07:00", "Yesterday": "30 00:00",
		"2030-01-29": "29 00:00", "2030-01-29T22:15": "29 22:15",
		"2030-02-01": "is in the future", "soon": "is not a duration", "": "is not a duration",
	} {
		at, err := parseSince(typed, now)
		if got := fmt.Sprint(at.Format("02 15:04"), err); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", typed, got, want)
		}
	}
}
