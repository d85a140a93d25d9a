package opencode

import (
	"context"
	"database/sql"
	_ "embed" // for the plugin
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/hooks"
	"mam.local/mam/sdk/screen"
	"mam.local/mam/sdk/sqlite"
)

//go:embed plugin.js
var plugin string

const (
	pluginFile   = "mam.js"
	hookVariable = "MAM_OPENCODE_HOOK"
	// retryEvent says that a request is to be tried again or, with no time, that the wait is over.
	retryEvent hooks.Name = "Retry"
	// confirmation heads the dialog that follows an Escape at a sub-agent's request.
	confirmation = "Reject permission"
	// settle is how long a new dialog may be without its signal.
	settle = time.Second
)

// attach adds the plugin to a plan, and returns its address. The plugin runs the
// hook commands, so there is no port, and no password for the model's commands to inherit.
func attach(plan *sdk.LaunchPlan, req sdk.LaunchRequest) []string {
	if len(req.Hook.Tell) == 0 || req.FilesFolder == "" {
		return nil
	}
	if slices.Contains(plan.Args, "--auto") || slices.Contains(req.Args, "--auto") {
		req.Hook.Ask = nil // Each request is still announced, and approved at once.
	}
	hook, _ := json.Marshal(req.Hook) // Strings always encode.
	plan.Env[hookVariable], plan.Files = string(hook), map[string]string{pluginFile: plugin}
	return []string{(&url.URL{Scheme: "file", Path: filepath.Join(req.FilesFolder, pluginFile)}).String()}
}

// heed adds what the signals say. The plugin ends a hook when its dialog closes,
// and a dialog takes the input box's place.
func heed(seen *sdk.Observation, pane sdk.Pane, events hooks.Events, now time.Time) {
	seen.Received = events.Received(pane.Pointers)
	waiting := events.Asks().Waiting()
	if len(waiting) > 0 && !seen.Box.Readable {
		hooks.Block(seen, waiting[0].Dialog())
		return
	}
	if seen.State == sdk.StateUnknown {
		seen.State = events.Turn().State()
	}
	// A sub-agent's wait holds up its parent too, whose screen does not show it.
	last := events.Where(func(e hooks.Event) bool { return e.Name == retryEvent }).Last()
	var retry struct{ Next holder.Millis }
	_ = json.Unmarshal(last.Payload, &retry) // With no time there is no limit.
	next := retry.Next.Time()
	inTurn := seen.State == sdk.StateWorking || seen.State == sdk.StateLimited
	if inTurn && next.After(now) && next.Sub(last.At) > time.Minute {
		seen.State, seen.Detail, seen.Until = sdk.StateLimited, clip(last.Message), next
	}
}

// call is a use of a tool. One that has ended has its ending in place of its beginning.
type call struct {
	id, command string
	running     bool
	began       holder.Millis
}

// nameDialog names a dialog that has no hook. The calls under way tell it from the next.
func nameDialog(tx *sql.Tx, id sdk.ConversationID, pane sdk.Pane, seen *sdk.Observation, now time.Time) error {
	rows := screen.Parse(pane.Screen)
	if overlay(rows) != "" {
		return nil
	}
	scan := func(rows *sql.Rows, c *call) error { return rows.Scan(&c.id, &c.command, &c.running, &c.began) }
	all, err := sqlite.Rows(tx, scan, family+`SELECT id, coalesce(data ->> '$.state.input.command', ''),
		data ->> '$.state.status' IS 'running', time_updated
		FROM part WHERE rowid IN (SELECT rowid FROM part WHERE session_id IN family ORDER BY rowid DESC LIMIT ?2)
		AND CASE WHEN json_valid(data) THEN data ->> 'tool' != 'task' END
		ORDER BY time_updated`, id, lastParts)
	calls := slices.DeleteFunc(slices.Clone(all), func(c call) bool { return !c.running })
	fresh := func(calls []call) bool {
		return len(calls) > 0 && now.Sub(calls[len(calls)-1].began.Time()).Abs() < settle
	}
	text, enterAllows := readPermission(rows)
	asks := hooks.Read(pane.Signals).Asks().Where(func(e hooks.Event) bool {
		return len(calls) > 0 && e.At.After(calls[0].began.Time())
	})
	var moment string
	for _, c := range calls {
		moment += c.id
	}
	switch {
	case strings.HasPrefix(seen.Detail, confirmation):
		d := hooks.Shown(seen.Detail, "", false)
		d.Choices = []string{sdk.Deny}
		hooks.Block(seen, d)
	case len(asks) == 1 && len(calls) == 1 && asks[0].MayBe(seen.Detail):
		hooks.Block(seen, asks[0].Unheld(enterAllows))
	case len(pane.Signals) > 0 && fresh(calls), text != "" && len(calls) == 0 && fresh(all):
		// Its signal is about to come, or it is about to close. Named now, it would count as one more dialog.
		seen.State, seen.Detail = sdk.StateWorking, ""
	case text != "":
		whole, exact := uncut(text, calls)
		hooks.Block(seen, hooks.Shown(whole, moment, enterAllows && exact))
	}
	return err
}

// uncut completes a dialog's command from its call. The screen cuts a long one short, and does not say so.
func uncut(text string, calls []call) (whole string, exact bool) {
	beginning, shell := strings.CutPrefix(text, "# Shell command")
	if !shell {
		return text, true
	}
	beginning = strings.TrimPrefix(beginning, "\n$") // It is drawn a moment after the title.
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	var commands []string
	for _, c := range calls {
		if c.command != "" && strings.HasPrefix(squeeze(c.command), squeeze(beginning)) {
			commands = append(commands, c.command)
		}
	}
	if len(slices.Compact(commands)) != 1 {
		return text, false
	}
	return "bash: " + commands[0], true
}

// readPermission returns the rows of a permission dialog above its choices, or nothing if none is shown.
func readPermission(rows screen.Screen) (text string, enterAllows bool) {
	block, _, indent := lowestBlock(rows)
	lines := questionLines(block, indent)
	if len(lines) == 0 || !strings.HasSuffix(lines[0], "Permission required") {
		return "", false
	}
	// Only its colour marks the present choice.
	colours := map[string]string{}
	for _, row := range block {
		for _, span := range row.Spans {
			colours[strings.TrimSpace(span.Text)] = span.Style.Foreground
		}
	}
	once, always := colours["Allow once"], colours["Allow always"]
	return strings.Join(lines[1:], "\n"), once != "" && once != always && always == colours["Reject"]
}

// Answer implements [sdk.Answerer].
func (a Adapter) Answer(ctx context.Context, home sdk.Home, req sdk.AnswerRequest) (sdk.AnswerPlan, error) {
	seen, err := a.Observe(ctx, home, []sdk.Pane{req.Pane})
	if err != nil {
		return sdk.AnswerPlan{}, err
	}
	if d := seen[0].Dialog; d.Hook == 0 && strings.HasPrefix(d.Text, confirmation) && req.Answer == sdk.Deny {
		return sdk.AnswerPlan{Keys: []sdk.Stroke{{Key: sdk.KeyEnter}}}, nil
	}
	return hooks.Answer(req, seen[0].Dialog)
}
