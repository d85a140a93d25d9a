package hooks

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mam.local/mam/sdk"
)

// Refusal is what the model is told of a person's deny.
const Refusal = "The user denied this. Do not try it another way: go on without it, or report why you cannot."

// questionTool is the one with which the model asks the user something.
const questionTool = "AskUserQuestion"

var patchedFile = regexp.MustCompile(`^\*\*\* ((?:(?:Add|Update|Delete) File|Move to): (.+))$`)

// input holds the parts of a tool's input that a person has to see.
type input struct {
	Command, URL, Plan string
	File               string `json:"file_path"`
	Unconfined         bool   `json:"dangerouslyDisableSandbox"`
	Questions          []struct {
		Question string
		Options  []struct{ Label, Description string }
	}
}

func (e Event) input() (in input) {
	// An MCP tool's fields may have any meaning, and an input of another shape is shown whole too.
	if !strings.HasPrefix(e.Tool, "mcp__") {
		_ = json.Unmarshal(e.Input, &in)
	}
	if e.Tool == "apply_patch" {
		var changes []string
		for line := range strings.Lines(in.Command) {
			// Codex obeys a heading that is indented too.
			if match := patchedFile.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
				changes, in.File = append(changes, match[1]), cmp.Or(in.File, match[2])
			}
		}
		in.Command = cmp.Or(strings.Join(changes, ", "), in.Command)
	}
	return in
}

// Dialog returns what a request asks while its hook waits. One with several questions has no choices.
func (e Event) Dialog() sdk.Dialog {
	in := e.input()
	d := sdk.Dialog{ID: fmt.Sprint("signal-", e.ID), Hook: e.ID}
	if e.Tool != questionTool {
		d.Text = e.Tool
		if in.Unconfined {
			d.Text += ", outside its sandbox"
		}
		d.Text += ": " + cmp.Or(in.Command, in.File, in.URL, in.Plan, string(e.Input))
		d.Choices = []string{sdk.Allow, sdk.Deny}
		return d
	}
	var lines []string
	for _, q := range in.Questions {
		lines = append(lines, q.Question)
		for _, option := range q.Options {
			lines = append(lines, strings.TrimSuffix("- "+option.Label+": "+option.Description, ": "))
			d.Choices = append(d.Choices, option.Label)
		}
	}
	d.Text, d.TakesText = strings.Join(lines, "\n"), len(in.Questions) == 1
	if !d.TakesText {
		d.Choices = nil
	}
	return d
}

// Unheld is [Event.Dialog] for one that has outlasted its hook, be it only for the moment
// that an answer takes. It is still the same dialog, but only keys can answer it.
func (e Event) Unheld(enterAllows bool) sdk.Dialog {
	d := e.Dialog()
	d.Hook, d.TakesText = 0, false
	if !enterAllows || e.Tool == questionTool {
		d.Choices = nil
	}
	return d
}

// MayBe reports whether a dialog with this text on the screen could be the request's.
func (e Event) MayBe(shown string) bool {
	in := e.input()
	subject := in.Command
	switch {
	case in.File != "":
		subject = path.Base(in.File)
	case len(in.Questions) > 0:
		subject = in.Questions[0].Question
	}
	// A screen wraps, frames and cuts what it shows.
	other := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) }
	letters := func(text string) string { return strings.Join(strings.FieldsFunc(text, other), "") }
	return strings.Contains(letters(shown), fmt.Sprintf("%.40s", letters(subject)))
}

// Shown returns a permission dialog that is known from the screen alone. The moment is whatever
// tells it from the next with the same text. Only one on which Enter allows once, and no more, has choices.
func Shown(text, moment string, enterAllows bool) sdk.Dialog {
	sum := sha256.Sum256([]byte(moment + "\n" + strings.Join(strings.Fields(text), "")))
	d := sdk.Dialog{ID: fmt.Sprintf("screen-%x", sum[:8]), Text: text}
	if enterAllows {
		d.Choices = []string{sdk.Allow, sdk.Deny}
	}
	return d
}

// Block makes an observation that of a dialog.
func Block(seen *sdk.Observation, d sdk.Dialog) {
	seen.Detail = fmt.Sprintf("%.400s", strings.Join(strings.Fields(d.Text), " "))
	seen.State, seen.Dialog, seen.Box, seen.TurnEnded, seen.Halt = sdk.StateBlocked, d, sdk.Box{}, false, sdk.Stroke{}
}

// Answer plans an answer to a pane's dialog: a reply to its hook, or else Enter to allow and Escape to deny.
func Answer(req sdk.AnswerRequest, d sdk.Dialog) (sdk.AnswerPlan, error) {
	asks := Read(req.Pane.Signals).Where(func(e Event) bool { return e.ID == d.Hook })
	switch {
	case !d.TakesText && !slices.Contains(d.Choices, req.Answer):
		return sdk.AnswerPlan{}, errors.New("no dialog is open that takes this answer: look at the pane")
	case d.Hook != 0:
		reply, err := asks.Last().reply(req.Answer)
		return sdk.AnswerPlan{Reply: reply}, err
	case req.Answer == sdk.Allow:
		return sdk.AnswerPlan{Keys: []sdk.Stroke{{Key: sdk.KeyEnter}}}, nil
	}
	return sdk.AnswerPlan{Keys: []sdk.Stroke{{Key: sdk.KeyEscape}}}, nil
}

func (e Event) reply(answer string) ([]byte, error) {
	var reply struct {
		Output struct {
			Event    Name `json:"hookEventName"`
			Decision struct {
				Behavior string                     `json:"behavior"`
				Message  string                     `json:"message,omitempty"`
				Input    map[string]json.RawMessage `json:"updatedInput,omitempty"`
			} `json:"decision"`
		} `json:"hookSpecificOutput"`
	}
	decision := &reply.Output.Decision
	reply.Output.Event, decision.Behavior = PermissionRequest, sdk.Allow
	switch {
	case e.Tool == questionTool:
		if err := json.Unmarshal(e.Input, &decision.Input); err != nil {
			return nil, fmt.Errorf("read the question: %w", err)
		}
		// Strings always encode.
		decision.Input["answers"], _ = json.Marshal(map[string]string{e.input().Questions[0].Question: answer})
	case answer != sdk.Allow:
		decision.Behavior, decision.Message = sdk.Deny, Refusal
	}
	return json.Marshal(reply)
}
