// Package text makes text from agents and workspaces safe to show, and paths safe to type.
package text

import (
	"fmt"
	"strings"
	"unicode"
)

// Clean removes what a terminal would obey, and keeps line breaks and tabs.
func Clean(s string) string {
	return strings.Map(func(r rune) rune {
		if obeyed(r) {
			return -1
		}
		return r
	}, stripSequences(strings.ToValidUTF8(s, "\uFFFD")))
}

// EscapeJSON spells out what a terminal would obey and a JSON encoder leaves raw. The values stay the same.
func EscapeJSON(encoded string) string {
	if !strings.ContainsFunc(encoded, obeyed) {
		return encoded
	}
	var escaped strings.Builder
	for _, r := range encoded {
		if obeyed(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func obeyed(r rune) bool { return r != '\n' && r != '\t' && (unicode.IsControl(r) || reorders(r)) }

// reorders reports the overrides and embeddings that make text read other than it is stored.
func reorders(r rune) bool { return r >= '\u202A' && r <= '\u202E' || r >= '\u2066' && r <= '\u2069' }

// Line returns s as one clean line of at most limit characters.
func Line(s string, limit int) string {
	line := []rune(strings.Join(strings.Fields(Clean(s)), " "))
	if len(line) > limit {
		return string(line[:limit-1]) + "…"
	}
	return string(line)
}

// Screen returns a captured screen as plain text, without trailing spaces or runs of blank rows.
func Screen(capture string) string {
	var rows []string
	for row := range strings.Lines(Clean(capture)) {
		row = strings.TrimRightFunc(row, unicode.IsSpace)
		if row != "" || len(rows) > 0 && rows[len(rows)-1] != "" {
			rows = append(rows, row)
		}
	}
	return strings.TrimRight(strings.Join(rows, "\n"), "\n")
}

// plainInShell holds the characters that no shell gives a meaning to.
const plainInShell = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_@%+:,./-"

// Quote returns s as one word of a POSIX shell command.
func Quote(s string) string {
	if s != "" && strings.Trim(s, plainInShell) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// End returns the last bytes of a text, as many as a limit allows, and no part of a character.
func End(s string, limit int) string { return strings.ToValidUTF8(s[max(0, len(s)-limit):], "") }

// Beginning is [End] from the other side.
func Beginning(s string, limit int) string { return strings.ToValidUTF8(s[:min(len(s), limit)], "") }
