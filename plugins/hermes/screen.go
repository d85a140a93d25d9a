package hermes

import (
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/screen"
)

// anySign is a skin's own: a short word that ends in a symbol. That is no part of a border, nor the dot
// that begins a past prompt.
const anySign = `\S{0,15}[^\pL\pN\s●\x{2500}-\x{259f}]`

// The sign is the skin's. An icon takes the profile's place in front of it
// whenever Hermes is not at rest, and below 64 columns stands alone.
var (
	usualPrompt   = regexp.MustCompile(`^(?:[a-z0-9][a-z0-9_-]* )?[❯›»→⚔Ψ✦◉](?: |$)`)
	restingPrompt = regexp.MustCompile(`^(?:[a-z0-9][a-z0-9_-]* |🎤 +)?(?:Ψ|` + anySign + `)(?: |$)`)
	iconPrompt    = regexp.MustCompile(`^(?:([⚕\x{2800}-\x{28ff}])|[⚠?✎🔐🔑])(?: +(?:Ψ|` + anySign + `))?(?: |$)`)
	firstChoice   = regexp.MustCompile(`^(?:❯ )?(?:1\.|\[1\]) `)
)

// readScreen judges a pane by its input line, which nothing that the model says can stand below.
func readScreen(rows screen.Screen) sdk.Observation {
	if len(rows) == 0 {
		// After an interrupt Hermes clears its screen, and now and then draws nothing more until a key arrives.
		return sdk.Observation{State: sdk.StateStarting, Halt: sdk.Stroke{Key: sdk.KeyEscape}}
	}
	at := inputRow(rows)
	if at < 0 {
		// The questions of a first run come before there is an input line.
		if last := strings.ToLower(rows[len(rows)-1].Text); strings.HasSuffix(last, "[y/n]") ||
			strings.HasSuffix(last, "[y/n]:") {
			return sdk.Observation{State: sdk.StateBlocked, Detail: shorten(rows[max(0, len(rows)-6):].Words())}
		}
		return sdk.Observation{State: sdk.StateUnknown}.Because("no row with a prompt, near the last rules")
	}
	input := rows[at:]
	if end := slices.IndexFunc(input, screen.Row.IsRule); end > 0 {
		input = input[:end]
	}
	icon := iconPrompt.FindStringSubmatch(input[0].Text)
	switch {
	// This menu alone leaves the prompt as it is.
	case icon == nil && strings.HasPrefix(question(rows[:at]), "⚙ Model Picker"):
		return sdk.Observation{State: sdk.StateBlocked, Detail: "the Model Picker is open: press Esc to leave it"}
	case icon == nil && overflowed(rows[:at]):
		return sdk.Observation{
			State: sdk.StateAPIError, Detail: "Context length exceeded", ContextFull: true, TurnEnded: true,
			Box: typed(input, restingPrompt),
		}
	case icon == nil:
		return sdk.Observation{State: sdk.StateIdle, Box: typed(input, restingPrompt)}.Because("a resting prompt")
	case icon[1] != "":
		return sdk.Observation{State: sdk.StateWorking, Box: typed(input, iconPrompt)}.
			Because("a spinner as the prompt")
	}
	return sdk.Observation{State: sdk.StateBlocked, Detail: question(rows[:at])}.
		Because("a dialog's icon as the prompt")
}

// overflowed reports whether the last reply is the one with which Hermes gives up compressing. It records
// no error then. A model's reply is indented, so it cannot hold the notice that comes before that one.
func overflowed(above screen.Screen) bool {
	return strings.Contains(above.Last(7).Prose(), "Hermes Context length exceeded") &&
		slices.ContainsFunc(above.Last(18), func(row screen.Row) bool { return strings.HasPrefix(row.Text, "❌") })
}

// inputRow returns the index of the row that begins the input, or -1. A narrow
// pane has no rule below it, and one that was just resized, or the gateway's, none at all.
func inputRow(rows screen.Screen) int {
	last := rows.LastRule()
	for _, rule := range []int{last, rows[:max(last, 0)].LastRule()} {
		next := rule + 1
		if rule < 0 || next == len(rows) {
			continue
		}
		// An unusual sign needs more to show that it is one: a rule below, or the status bar above.
		framed := rule != last || rule > 0 && strings.HasPrefix(rows[rule-1].Text, " ⚕ ")
		text := rows[next].Text
		if usualPrompt.MatchString(text) || iconPrompt.MatchString(text) || framed && restingPrompt.MatchString(text) {
			return next
		}
	}
	const mostRows = 4
	for i := len(rows) - 1; i > last && i >= len(rows)-mostRows; i-- {
		// Tips and notices begin with the same signs, but are not italic.
		if strings.Contains(usualPrompt.FindString(rows[i].Text), "❯") ||
			iconPrompt.MatchString(rows[i].Text) && rows[i].Spans[0].Style.Italic {
			return i
		}
	}
	return -1
}

// typed leaves out what is italic, which is a placeholder.
func typed(input screen.Screen, sign *regexp.Regexp) sdk.Box {
	lines := make([]string, len(input))
	skip := len(sign.FindString(input[0].Text))
	for i, row := range input {
		for _, span := range row.Spans {
			n := min(skip, len(span.Text))
			skip -= n
			if !span.Style.Italic {
				lines[i] += span.Text[n:]
			}
		}
		lines[i] = strings.TrimSpace(lines[i])
	}
	return sdk.Box{Readable: true, Text: strings.TrimRight(strings.Join(lines, "\n"), "\n")}
}

// question returns the lowest panel's text down to its choices. The countdown stands outside it.
func question(rows screen.Screen) string {
	for top, row := range slices.Backward(rows) {
		if !strings.HasPrefix(row.Text, "╭") {
			continue
		}
		var words []string
		for _, row := range rows[top:] {
			text := strings.Trim(row.Text, "╭╮│─ ")
			if firstChoice.MatchString(text) || strings.HasPrefix(text, "╰") {
				break
			}
			words = append(words, strings.Fields(text)...)
		}
		return shorten(strings.Join(words, " "))
	}
	return ""
}

func shorten(s string) string {
	const limit = 400
	if runes := []rune(s); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return s
}
