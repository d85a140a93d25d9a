package loop

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
)

// Verdict is a reviewer's judgement of one tree.
type Verdict string

// The verdicts. A report with neither has none.
const (
	Pass    Verdict = "PASS"
	NotPass Verdict = "NOT PASS"
)

// Reading is what mam takes from a report. Each mark counts only outside code blocks and quotations.
type Reading struct {
	// Verdict comes from the last line that is not empty.
	Verdict Verdict `json:"verdict,omitempty"`
	// Replan and Accepts are the lines [REPLAN] and [ACCEPTED].
	Replan  bool `json:"replan,omitempty"`
	Accepts bool `json:"accepts,omitempty"`
	// Rebuts holds the name from each line that begins [REBUTTAL: name], squeezed. [REBUTTAL] names nobody.
	Rebuts []string `json:"rebuts,omitempty"`
}

// RebutsReviewer reports whether a rebuttal is meant for a reviewer.
// One that names none of the reviewers is meant for all.
func (r Reading) RebutsReviewer(reviewer session.Name, all []session.Name) bool {
	return slices.ContainsFunc(r.Rebuts, func(name string) bool {
		return name == squeeze(string(reviewer)) ||
			!slices.ContainsFunc(all, func(other session.Name) bool { return name == squeeze(string(other)) })
	})
}

// Read finds the marks in a report, in any language.
func Read(report string) Reading {
	var r Reading
	fence, afterBlank := "", true
	for line := range strings.SplitSeq(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(report), "\n") {
		bare := strings.TrimFunc(line, blank)
		if bare == "" {
			afterBlank = true
			continue
		}
		// Markdown makes code of a line that is indented this far, unless it continues a paragraph.
		indented := afterBlank && (strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t"))
		r.Verdict, afterBlank = "", indented
		switch opening := fenceOf(bare); {
		case fence != "":
			if strings.HasPrefix(bare, fence) && bare == opening {
				fence = ""
			}
		case opening != "":
			fence = opening
		case !indented:
			r.note(squeeze(strings.TrimLeft(bare, "#")))
		}
	}
	return r
}

func (r *Reading) note(mark string) {
	switch mark {
	case "[VERDICT:PASS]":
		r.Verdict = Pass
	case "[VERDICT:NOTPASS]":
		r.Verdict = NotPass
	case "[REPLAN]":
		r.Replan = true
	case "[ACCEPTED]":
		r.Accepts = true
	}
	if rest, ok := strings.CutPrefix(mark, "[REBUTTAL"); ok {
		name, _, closed := strings.Cut(rest, "]")
		const mostRebuttals = 100
		if closed && (name == "" || name[0] == ':') && len(name) < 400 && len(r.Rebuts) < mostRebuttals {
			r.Rebuts = append(r.Rebuts, strings.TrimPrefix(name, ":"))
		}
	}
}

// fenceOf returns the backticks or tildes with which a line opens or closes a code block.
func fenceOf(line string) string {
	for _, sign := range []string{"`", "~"} {
		rest := strings.TrimLeft(line, sign)
		if run := line[:len(line)-len(rest)]; len(run) >= 3 && (sign == "~" || !strings.Contains(rest, sign)) {
			return run
		}
	}
	return ""
}

func blank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

// squeeze drops spacing and Markdown's emphasis and escapes, and folds case and full-width signs.
func squeeze(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= '！' && r <= '～' {
			r -= '！' - '!'
		}
		if blank(r) || strings.ContainsRune(`*_-\`, r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, s)
}

// remark matches a line that a reviewer has marked as one, also in a list or with emphasis.
var remark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^[ \t*_+\d.)-]*(?:\[remark\]|remark[*_]*:)[ \t*_:]*(\S.*)$`)
})

// Remarks returns the first of a review's findings that do not block.
func Remarks(report string) []string {
	const most, longest = 20, 400
	var remarks []string
	for _, match := range remark().FindAllStringSubmatch(report, most) {
		remarks = append(remarks, text.Line(match[1], longest))
	}
	return remarks
}
