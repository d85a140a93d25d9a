package view

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/screen"
)

// Explanation is how an adapter judges one screen.
type Explanation struct {
	Agent string    `json:"agent"`
	State sdk.State `json:"state"`
	// ScreenState differs from State where the agent's records, hooks or processes have decided.
	ScreenState sdk.State `json:"screen_state"`
	// Rule and Matched are the reason for ScreenState.
	Rule        string `json:"rule"`
	Matched     string `json:"matched"`
	Detail      string `json:"detail"`
	BoxReadable bool   `json:"box_readable"`
	Draft       string `json:"draft"`
	// Screen has its styles.
	Screen string `json:"screen"`
	Saved  string `json:"saved,omitempty"`
}

// Explain takes an adapter's judgements of a whole pane, and of its screen alone.
func Explain(agent, rendered string, whole, alone sdk.Observation) Explanation {
	return Explanation{
		Agent: agent, State: whole.State, ScreenState: alone.State, Rule: alone.Why.Rule, Matched: alone.Why.Matched,
		Detail: whole.Detail, BoxReadable: whole.Box.Readable, Draft: strings.TrimSpace(whole.Box.Text),
		Screen: rendered,
	}
}

// Unread reports whether mam could neither type at the screen nor say what it waits for.
func (e Explanation) Unread() bool {
	return e.State == sdk.StateUnknown || e.State == sdk.StateIdle && !e.BoxReadable
}

// Write prints the screen with the matched rows marked, and the judgement.
func (e Explanation) Write(w io.Writer, styles bool) {
	rows := screen.Parse(e.Screen)
	first, last := matchedRows(rows, e.Matched)
	for i, row := range rows {
		margin, words := "  |", row.Text
		if first <= i && i <= last {
			margin = "> |"
		} else if words == "" && (i == 0 || rows[i-1].Text == "") {
			continue
		}
		if styles {
			words = styled(row)
		}
		fmt.Fprintln(w, strings.TrimRight(margin+" "+words, " "))
	}
	fmt.Fprintf(w, "\nState:     %s\n", e.State)
	switch rule := e.Rule; {
	case e.State != e.ScreenState:
		fmt.Fprintf(w, "Because:   of the agent's records, hooks or processes; the screen alone is %s\n", e.ScreenState)
		if rule != "" {
			fmt.Fprintf(w, "By:        %s\n", rule)
		}
	case rule == "":
		fmt.Fprintf(w, "By:        (the adapter of %s gives no reason)\n", e.Agent)
	default:
		fmt.Fprintf(w, "By:        %s\n", rule)
	}
	if e.Detail != "" {
		fmt.Fprintf(w, "It says:   %s\n", e.Detail)
	}
	switch {
	case !e.BoxReadable:
		fmt.Fprintln(w, "Input box: not read, so no job is typed")
	case e.Draft == "":
		fmt.Fprintln(w, "Input box: empty")
	default:
		fmt.Fprintf(w, "Input box: holds the draft %q, so no job is typed\n", e.Draft)
	}
}

// matchedRows finds the lowest rows that hold some lines, in order. With no such rows, last is below first.
func matchedRows(rows screen.Screen, matched string) (first, last int) {
	lines := strings.FieldsFunc(matched, func(r rune) bool { return r == '\n' })
	spaced := strings.NewReplacer("\u00a0", " ").Replace
	holds := func(row int, line string) bool { return strings.Contains(spaced(rows[row].Text), spaced(line)) }
	for first = len(rows) - 1; first >= 0 && len(lines) > 0; first-- {
		found := 0
		for last = first; last < len(rows) && holds(first, lines[0]); last++ {
			if holds(last, lines[found]) {
				found++
			}
			if found == len(lines) {
				return first, last
			}
		}
	}
	return 0, -1
}

// styled spells a row with each run of text that has a style in tags, by the names that patterns use.
func styled(row screen.Row) string {
	var out strings.Builder
	open := ""
	for _, span := range row.Spans {
		names := slices.DeleteFunc(span.Style.Names(), func(name string) bool { return name == "plain" })
		if tag := strings.Join(names, " "); tag != open && strings.TrimSpace(span.Text) != "" {
			if open != "" {
				out.WriteString("</>")
			}
			if tag != "" {
				out.WriteString("<" + tag + ">")
			}
			open = tag
		}
		out.WriteString(span.Text)
	}
	if open == "" {
		return out.String()
	}
	return strings.TrimRight(out.String(), " ") + "</>"
}
