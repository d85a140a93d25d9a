package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/hooks"
	"mam.local/mam/sdk/screen"
)

const (
	// settle is how long a new dialog may be without its signal, and deaf to keys.
	settle = time.Second
	// fleeting is how long a hook of the user's own gets to settle a request before anybody is told of it.
	fleeting = 300 * time.Millisecond
	// A signal and the record of its dialog are usually written together. Under load the signal may lead.
	together, lead = 150 * time.Millisecond, 2 * time.Second

	forPermission = "permission prompt"
	forAnswer     = "input needed"
)

var (
	plainYes = regexp.MustCompile(`^ *❯ (?:1\. )?Yes$`)
	// place is a dialog's in a queue. It is not shown for one that is alone.
	place    = regexp.MustCompile(` {2,}(?:1|(\d+)) of \d+\n`)
	scrolled = regexp.MustCompile(`[↑↓] \d+ more lines?`)
)

// plugin returns the files of a plugin that holds mam's hooks. Unlike settings, it replaces nothing of the user's.
// None of them runs at a tool call that asks nothing.
func plugin(hook sdk.Hook) (map[string]string, error) {
	type handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
	}
	run := func(argv []string, patience time.Duration) []map[string][]handler {
		return []map[string][]handler{{"hooks": {{"command", shellquote.Join(argv...), int(patience.Seconds())}}}}
	}
	tell := run(hook.Tell, 10*time.Second)
	text, err := json.Marshal(map[string]map[hooks.Name][]map[string][]handler{"hooks": {
		hooks.SessionStart: tell, hooks.UserPromptSubmit: tell, hooks.Stop: tell, hooks.StopFailure: tell,
		hooks.PermissionRequest: run(hook.Ask, 24*time.Hour),
	}})
	const manifest = `{"name":"mam-hooks"}`
	return map[string]string{".claude-plugin/plugin.json": manifest, "hooks/hooks.json": string(text)}, err
}

// judgeDialog names what the agent asks. A hook that waits proves no dialog, since it outlasts an answer in the pane.
// That of an agent in the background is left for the host to let go: only then does its dialog show.
func judgeDialog(seen *sdk.Observation, rows screen.Screen, events hooks.Events, rec process, now time.Time) {
	opened := rec.StatusUpdatedAt.Time()
	fresh := now.Sub(opened).Abs() < settle
	if rec.Status != statusWaiting {
		switch ask := events.Asks().Waiting().Last(); {
		// With no record, only the box's absence shows that the dialog is still open.
		case rec.Status == "" && !seen.Box.Readable && ask.ID > events.Turn().ID:
			hooks.Block(seen, dialogOf(ask))
		// The screen was read first, and shows a dialog that has just been answered.
		case rec.Status == statusBusy && fresh && seen.State == sdk.StateBlocked && seen.Detail == question(rows):
			seen.State, seen.Detail = sdk.StateWorking, ""
		}
		return
	}

	// Dialogs that are queued share one record, so only the screen says which is next.
	text, whole := readPermission(rows)
	since := func(t time.Time) hooks.Events {
		return events.Asks().Where(func(e hooks.Event) bool { return e.At.After(t) && (!whole || e.MayBe(text)) })
	}
	timely, early := since(opened.Add(-together)), since(opened.Add(-lead)).Waiting()
	enterAllows := whole && rec.WaitingFor == forPermission && plainYes.MatchString(rows[selectedRow(rows)].Text)
	switch {
	case len(timely) > 0 && now.Sub(opened).Abs() < fleeting:
		seen.State, seen.Detail = sdk.StateWorking, ""
	case len(timely.Waiting()) > 0:
		hooks.Block(seen, dialogOf(timely.Waiting()[0]))
	case rec.WaitingFor != forPermission && rec.WaitingFor != forAnswer:
	case len(timely) == 1:
		hooks.Block(seen, timely[0].Unheld(enterAllows))
	case len(events) > 0 && fresh:
		// Named from the screen now, it would become another dialog when its signal comes.
		seen.State, seen.Detail = sdk.StateWorking, ""
	case len(early) > 0:
		hooks.Block(seen, dialogOf(early.Last()))
	case rec.WaitingFor == forPermission && text != "":
		moment := fmt.Sprint(rec.StatusUpdatedAt)
		if match := place.FindStringSubmatch(text); match != nil {
			text, moment = strings.Replace(text, match[0], "\n", 1), moment+match[1]
		}
		hooks.Block(seen, hooks.Shown(text, moment, enterAllows))
	}
}

func dialogOf(ask hooks.Event) sdk.Dialog {
	d := ask.Dialog()
	if ask.Tool == "ExitPlanMode" {
		d.Choices = nil // Its Yes also chooses a permission mode.
	}
	return d
}

// readPermission returns the rows of a dialog above its choices, and whether they are all that it has.
func readPermission(rows screen.Screen) (text string, whole bool) {
	top, end := rows.LastRule(), selectedRow(rows)
	if end <= top {
		return "", false
	}
	var lines []string
	for _, row := range rows[top+1 : end] {
		lines = append(lines, strings.TrimSpace(strings.TrimPrefix(strings.Trim(row.Text, "╌"), " │")))
	}
	// The choices above the cursor are no part of it.
	if first := slices.Index(lines, "1. Yes"); first >= 0 && !plainYes.MatchString(rows[end].Text) {
		lines = lines[:first]
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	return strings.Join(lines, "\n"), top >= 0 && !scrolled.MatchString(rows[top:].Words())
}

// failureOf stands in for a transcript that cannot be read. It does not say when a limit lifts.
func failureOf(turn hooks.Event) entry {
	e := entry{Timestamp: turn.At, IsAPIErrorMessage: true, Error: text(turn.Error), Content: text(turn.Message)}
	if turn.Error == "rate_limit" && strings.Contains(turn.Message, "hit your") {
		e.APIError = usageLimit
	}
	return e
}

// Answer implements [sdk.Answerer].
func (Adapter) Answer(_ context.Context, home sdk.Home, req sdk.AnswerRequest) (sdk.AnswerPlan, error) {
	c, err := configOf(home)
	if err != nil {
		return sdk.AnswerPlan{}, err
	}
	plan, err := hooks.Answer(req, c.observe(req.Pane, time.Now()).Dialog)
	if len(plan.Keys) > 0 {
		rec, _, _ := c.agentOf(req.Pane)
		time.Sleep(min(settle, time.Until(rec.StatusUpdatedAt.Time().Add(settle))))
	}
	return plan, err
}
