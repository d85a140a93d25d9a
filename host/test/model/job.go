package model

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"mam.local/mam/sdk/example/script"
)

// step is the model's next move. With no file, command or tool, it ends the turn with its text.
type step struct {
	delay            time.Duration
	read, write, run string
	text             string
	// tool is one of mam's MCP tools, and input its JSON.
	tool, input string
	// own marks a tool of the agent's instead.
	own bool
	// load is a tool to look up first, by its whole name.
	load string
}

// job is how far the conversation has got with one brief.
type job struct {
	path string
	// taken holds what each step so far returned.
	taken []string
	// reminded is set when a reminder has come since the last step.
	reminded bool
	// deferred is set when the agent offers an MCP tool only once it has been looked up.
	deferred bool
}

// next replays the conversation to find the job in hand, and takes its next step.
func (c conversation) next() step {
	jobs := map[string]*job{}
	var current *job
	for _, e := range c.events {
		switch {
		case e.kind == prompted:
			path, ok := script.BriefPath(e.text)
			current = jobs[path]
			if current != nil {
				current.reminded = true
			} else if ok {
				current = &job{path: path, deferred: slices.Contains(c.tools, toolSearch)}
				jobs[path] = current
			}
		case current == nil:
		case e.kind == called, e.kind == answered && e.text == stopped:
			current.taken, current.reminded = append(current.taken, ""), false
		case e.kind == returned && len(current.taken) > 0:
			current.taken[len(current.taken)-1] = e.text
		}
	}
	if current == nil {
		return step{text: Answer}
	}
	return current.next()
}

const stopped = "Stopped, as the task says."

var lineNumber = regexp.MustCompile(`(?m)^ *\d+(?:\t|→|$)`)

func (j *job) next() step {
	steps := []step{{read: j.path}}
	// output is what the last of the steps returned, once it has been taken.
	output := func() string {
		if len(steps) > len(j.taken) {
			return ""
		}
		return j.taken[len(steps)-1]
	}
	brief, err := script.ParseBrief(output())
	// grok numbers only every tenth line.
	if err != nil || strings.HasPrefix(output(), "1→") {
		brief, err = script.ParseBrief(lineNumber.ReplaceAllString(output(), ""))
	}
	if err != nil {
		// An agent's reading tool refuses a file that is too big.
		steps = append(steps, step{run: shellquote.Join("head", "-c", "8000", j.path)})
		brief, err = script.ParseBrief(output())
		if err != nil {
			return j.pick(steps, "I cannot follow "+j.path+": "+err.Error())
		}
	}

	var delay time.Duration
	add := func(s step) {
		s.delay, delay = delay, 0
		steps = append(steps, s)
	}
	report := func(event ...string) { add(step{run: brief.Report + " " + shellquote.Join(event...)}) }
	report("started")
	result := "Scripted result from the loopback model.\n"
	directives := directivesOf(brief)
	if len(directives) == 0 {
		// A tool's output is not the file byte for byte, so there is no sum to give.
		first, _, _ := strings.Cut(brief.Receipt(), "\n")
		result += first + "\n"
	}
	for _, d := range directives {
		switch d.Verb {
		case script.Say:
			result += d.Text + "\n"
		case script.Shell:
			add(step{run: d.Text})
			result += strings.TrimRight(output(), "\n") + "\n"
		case callTool:
			call := toolStep(d.Text, result)
			if j.deferred {
				add(step{load: "mcp__mam__" + call.tool})
			}
			add(call)
			result += strings.TrimRight(output(), "\n") + "\n"
		case callOwn:
			call := toolStep(d.Text, result)
			call.own = true
			if j.deferred {
				add(step{load: call.tool})
			}
			add(call)
			result += strings.TrimRight(output(), "\n") + "\n"
		case writeFile:
			add(step{write: d.Text, text: "Scripted line.\n"})
			result += strings.TrimRight(output(), "\n") + "\n"
		case script.Progress:
			report("progress", "--detail", d.Text)
		case script.Quit:
			add(step{text: stopped})
		case script.Fail:
			report("error", "--detail", d.Text)
			return j.pick(steps, Done)
		default:
			duration, err := time.ParseDuration(d.Text)
			if d.Verb != script.Sleep || err != nil {
				report("error", "--detail", "the scripted model cannot follow "+string(d.Verb)+" "+d.Text)
				return j.pick(steps, Done)
			}
			delay += duration
		}
	}
	add(step{write: brief.Result, text: result})
	report("completed", "--detail", "followed the script", "--file", brief.Result)
	return j.pick(steps, Done)
}

// pick returns the first step not yet taken, and after them all the final message.
func (j *job) pick(steps []step, final string) step {
	if len(j.taken) >= len(steps) {
		return step{text: final}
	}
	next := steps[len(j.taken)]
	if j.reminded {
		next.delay = 0 // The turn ended in that sleep.
	}
	return next
}
