package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/text"
)

// comment is what a person has written on one line of a diff. Until it is sent, only their browser has it.
type comment struct {
	// Line counts in the file as Commit left it, or as Commit found it if the line was Removed.
	Commit  string `json:"commit"`
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Removed bool   `json:"removed"`
	Code    string `json:"code"`
	Words   string `json:"words"`
}

func (s *Server) rework(ctx context.Context, r *http.Request) (done, error) {
	t, _, err := s.taskOf(r)
	if err != nil {
		return done{}, err
	}
	var comments []comment
	if err := json.Unmarshal([]byte(cmp.Or(field(r, "comments"), "[]")), &comments); err != nil {
		return done{}, fmt.Errorf("the comments cannot be read (%w): refresh the page, and send them again", err)
	}
	if err := s.Backlog.Rework(ctx, t.ID, reworkWords(field(r, "words"), comments)); err != nil {
		return done{}, err
	}
	return done{Said: fmt.Sprintf("%s is sent back.%s", t.ID, s.howToGoOn(ctx))}, nil
}

// reworkWords joins all that a person has written, for an agent that does not see the page.
func reworkWords(general string, comments []comment) string {
	slices.SortStableFunc(comments, func(a, b comment) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	parts := []string{strings.TrimSpace(general)}
	for _, c := range comments {
		words := strings.TrimSpace(c.Words)
		if words == "" {
			continue
		}
		where := fmt.Sprintf("On line %d of %s, as of commit %.12s:", c.Line, codeSpan(c.Path), c.Commit)
		if c.Removed {
			where = fmt.Sprintf("On line %d of %s, which commit %.12s removed:", c.Line, codeSpan(c.Path), c.Commit)
		}
		fence := fenceFor(c.Code, "```")
		parts = append(parts, where+"\n"+fence+"\n"+text.Beginning(c.Code, 500)+"\n"+fence+"\n"+words)
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

func codeSpan(code string) string {
	fence := fenceFor(code, "`")
	if fence != "`" {
		code = " " + code + " "
	}
	return fence + code + fence
}

// fenceFor lengthens a run of backticks until some code does not hold it.
func fenceFor(code, fence string) string {
	for strings.Contains(code, fence) {
		fence += fence
	}
	return fence
}
