package basic

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/screen"
)

// Rule gives a state to the screens that a [screen.Pattern] matches. Its group "detail", or else its first row, is the
// question or the error that the user is told.
//
// A rule for a limit, an API error or a missing login must match only the last thing that the agent has printed. The
// turn has ended if [Agent.Ready] matches too, and no rule for working does. An API error whose words tell of a limit,
// a login or a full context counts as that.
type Rule struct {
	State   sdk.State
	Pattern string
	// Detail, if set, is told instead, such as the key that leaves a view.
	Detail string
}

// View is the bottom of the screen, without spaces at the ends of rows. Higher up the agent may be quoting anything.
type View struct {
	// Rows is how many rows it has. The default is 12.
	Rows int
	// Blank keeps the blank rows, which are otherwise left out.
	Blank bool
	// Scrollbar is a character that is dropped from the end of a row, where it stands alone.
	Scrollbar string
}

func (v View) of(rows screen.Screen) (seen screen.Screen) {
	for _, row := range rows {
		if rest, ok := strings.CutSuffix(row.Text, " "+v.Scrollbar); ok {
			row.Text = strings.TrimRight(rest, " ")
		}
		if row.Text != "" || v.Blank {
			seen = append(seen, row)
		}
	}
	return seen.Last(cmp.Or(v.Rows, 12))
}

// startUp is how long an agent may show a screen that no pattern matches, and count as starting.
const startUp = 30 * time.Second

// Observe implements [sdk.Adapter].
func (a Agent) Observe(_ context.Context, _ sdk.Home, panes []sdk.Pane) ([]sdk.Observation, error) {
	j, err := a.judge()
	if err != nil {
		return nil, err
	}
	isCommand := a.IsCommand
	if isCommand == nil {
		isCommand = startedLate
	}
	seen := make([]sdk.Observation, len(panes))
	for i, pane := range panes {
		seen[i] = j.observe(a.View.of(screen.Parse(pane.Screen)))
		young := len(pane.Processes) > 0 && time.Since(pane.Processes[0].Started) < startUp
		if young && seen[i].State == sdk.StateUnknown {
			seen[i].State = sdk.StateStarting
		}
		seen[i].Helpers = holder.Helpers(pane.Processes, func(p, _ sdk.Process) bool {
			return isCommand(p, pane.Processes[0])
		})
	}
	return seen, nil
}

func startedLate(p, agent sdk.Process) bool { return p.Started.Sub(agent.Started) >= 10*time.Second }

// Detached is an [Agent.IsCommand] for an agent that runs commands apart from its own terminal.
func Detached(p, agent sdk.Process) bool {
	shell := len(p.Argv) > 0 && slices.Contains([]string{"sh", "bash", "zsh"}, filepath.Base(p.Argv[0]))
	return len(p.Argv) > 0 && p.Terminal != agent.Terminal && (shell || startedLate(p, agent))
}

type rule struct {
	Rule
	compiled *screen.Pattern
}

type judge struct {
	ready rule
	rules []rule
}

// compiled holds each pattern by its source, since a pane is judged several times a second.
var compiled sync.Map

func (a Agent) judge() (judge, error) {
	if a.Ready == "" {
		return judge{}, fmt.Errorf("%s has no pattern for the screen at which it is ready", a.Name)
	}
	var rules []rule
	for _, r := range append([]Rule{{State: sdk.StateIdle, Pattern: a.Ready}}, a.Rules...) {
		pattern, known := compiled.Load(r.Pattern)
		if !known {
			fresh, err := screen.Compile(r.Pattern)
			if err != nil {
				return judge{}, fmt.Errorf("the %s pattern of %s: %w", r.State, a.Name, err)
			}
			pattern, _ = compiled.LoadOrStore(r.Pattern, fresh)
		}
		rules = append(rules, rule{r, pattern.(*screen.Pattern)})
	}
	return judge{ready: rules[0], rules: rules[1:]}, nil
}

func (j judge) observe(rows screen.Screen) sdk.Observation {
	if len(rows) == 0 {
		return sdk.Observation{State: sdk.StateStarting, Why: sdk.Why{Rule: "the screen is blank"}}
	}
	var seen sdk.Observation
	box, ready := j.ready.compiled.Lowest(rows)
	if ready {
		seen.Box = sdk.Box{Readable: true, Text: draft(cmp.Or(box.Group("draft"), box.First()))}
	}
	knowsWork, works := false, false
	for _, r := range j.rules {
		m, found := r.compiled.Lowest(rows)
		if r.State == sdk.StateWorking {
			knowsWork, works = true, works || found
		}
		if found && seen.State == "" {
			seen.State, seen.Why = r.State, r.why(m)
			seen.Detail = cmp.Or(r.Detail, prose(m.Group("detail")), strings.TrimFunc(m.Rows[0], isFrame))
		}
	}
	switch seen.State {
	case sdk.StateBlocked:
		seen.Box = sdk.Box{}
	case sdk.StateLimited, sdk.StateAPIError, sdk.StateNeedsLogin:
		seen.TurnEnded = ready && !works
		classify(&seen)
	case "":
		seen.State, seen.Why.Rule = sdk.StateUnknown, "no pattern matches, and that for idle is "+j.ready.Pattern
		if ready {
			seen.State, seen.Why = sdk.StateIdle, j.ready.why(box)
		} else if !knowsWork {
			seen.State = sdk.StateWorking
		}
	default:
		seen.Detail = ""
	}
	return seen
}

func (r rule) why(m screen.Match) sdk.Why {
	return sdk.Why{Rule: r.Pattern, Matched: strings.Join(m.Rows, "\n")}
}

// The words of the model providers' errors, which agents pass on.
var (
	contextWords = regexp.MustCompile(`(?i)context.(length|window)|prompt is too long|token count.*exceeds`)
	limitWords   = regexp.MustCompile(`(?i)\b(429|402)\b|(rate|usage).?limit|quota|resource.exhausted|out of credits`)
	loginWords   = regexp.MustCompile(`(?i)\b401\b|authentication|unauthenticated|api.key|/login`)
)

func classify(seen *sdk.Observation) {
	switch {
	case seen.State != sdk.StateAPIError:
	case contextWords.MatchString(seen.Detail):
		seen.ContextFull = true
	case limitWords.MatchString(seen.Detail):
		seen.State = sdk.StateLimited
	case loginWords.MatchString(seen.Detail):
		seen.State = sdk.StateNeedsLogin
	}
}

// isFrame reports whether a character is a space, a border, or the zero-width space that some draw at the cursor.
func isFrame(r rune) bool {
	return unicode.IsSpace(r) || r >= '\u2500' && r <= '\u259F' || r == '\u200b'
}

func prose(text string) string { return strings.Join(strings.FieldsFunc(text, isFrame), " ") }

func draft(text string) string {
	rows := strings.Split(strings.TrimFunc(text, isFrame), "\n")
	for i, row := range rows {
		rows[i] = strings.TrimFunc(row, isFrame)
	}
	return strings.Join(rows, "\n")
}
