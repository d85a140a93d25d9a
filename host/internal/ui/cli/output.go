package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/input"
)

// output prints for a person or, with --json, for a program. All that it prints
// as text is cleaned, since much of it was written by an agent.
type output struct {
	stdout, stderr io.Writer
	json           bool
	// streaming puts each JSON value on one line.
	streaming bool
	printed   bool
	// workspaceFlag is the value of --workspace, quoted, if it was given.
	workspaceFlag string
}

// print prints a command's result. For a person it is whatever human writes, which may be nil.
func (o *output) print(result any, human func(io.Writer)) error {
	o.printed = true
	if o.json {
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if !o.streaming {
			encoder.SetIndent("", "  ")
		}
		if err := encoder.Encode(result); err != nil {
			return err
		}
		_, err := io.WriteString(o.stdout, text.EscapeJSON(encoded.String()))
		return err
	}
	if human == nil {
		return nil
	}
	var page bytes.Buffer
	human(&page)
	_, err := io.WriteString(o.stdout, text.Clean(page.String()))
	return err
}

// line writes one value as a line of its own.
func line[T ~string](value T) func(io.Writer) {
	return func(w io.Writer) { fmt.Fprintln(w, strings.TrimSuffix(string(value), "\n")) }
}

// say prints progress or a hint.
func (o *output) say(format string, args ...any) {
	words := text.Clean(fmt.Sprintf(format, args...))
	if o.workspaceFlag != "" {
		// A suggested command is pasted into the same shell, and must act on the same workspace.
		words = regexp.MustCompile(
			`\bmam (attach|peek|stop|resume|reset|status|create|up|init|job submit|conversation)\b`).
			ReplaceAllStringFunc(words, func(command string) string {
				return "mam --workspace " + o.workspaceFlag + command[len("mam"):]
			})
	}
	fmt.Fprintln(o.stderr, words)
}

func (o *output) warn(format string, args ...any) { o.say("mam: warning: "+format, args...) }

// table writes rows in columns, measured as a terminal shows them. An empty cell is a dash.
func table(w io.Writer, rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = cmp.Or(row[i], "-")
			if i < len(row)-1 {
				widths[i] = max(widths[i], ansi.StringWidth(row[i]))
			}
		}
	}
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			fmt.Fprint(w, cell, strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		fmt.Fprintln(w, row[len(row)-1])
	}
}

func dropLastColumn(rows [][]string, drop bool) [][]string {
	for i := range rows {
		if drop && len(rows[i]) > 1 {
			rows[i] = rows[i][:len(rows[i])-1]
		}
	}
	return rows
}

func size(bytes int64) string {
	switch {
	case bytes < 1<<10:
		return fmt.Sprintf("%d B", bytes)
	case bytes < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func clock(t time.Time) string { return t.Local().Format(time.TimeOnly) }

// onTerminal reports whether a person can be asked.
func onTerminal() bool { return term.IsTerminal(0) && term.IsTerminal(2) }

// confirm asks a question on the terminal. Enter alone gives the usual answer.
func (o *output) confirm(ctx context.Context, question string, usual bool) bool {
	choices := "[y/N]"
	if usual {
		choices = "[Y/n]"
	}
	fmt.Fprintf(o.stderr, "%s %s ", text.Clean(question), choices)
	answer, err := input.Line(ctx, os.Stdin)
	if err != nil {
		fmt.Fprintln(o.stderr)
	}
	word := strings.ToLower(strings.TrimSpace(string(answer)))
	return err == nil && (word == "y" || word == "yes" || word == "" && usual)
}
