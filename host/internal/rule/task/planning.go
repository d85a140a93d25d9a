package task

import (
	"fmt"
	"strings"

	"mam.local/mam/host/internal/rule/loop"
)

const planningBrief = `Step: plan a backlog
- Checkout: %s

Divide the goal below into tasks for coding agents. Read the repository in the checkout first, as far as you need to.
Change nothing in it, and do none of the tasks: only your answer is kept.

## The goal

%s

## What makes a good task

Each task goes to an agent that sees only that task and the repository, and neither the goal nor the other tasks. Its
work is reviewed, must pass the tests, and becomes one commit. So:

- Make each one a change that can be reviewed at a sitting and leaves the tests passing. It includes its own tests.
- Say all that its agent needs: the purpose, the files, and any names or interfaces that it shares with other tasks.
- Give acceptance criteria that a reviewer can check.
- Tasks run side by side. Put one after another only if it needs that one's work, or changes the same lines.
- Make no more tasks than the goal needs.

## Your answer

Report a Markdown check list as your result, in this form and not inside a code block. A title is one line, and is the
subject of its commit. An id is one word. Indent all that belongs to a task, and put its criteria last.

` + "```" + `
- [ ] Store carts on disk
  id: store
  What to do, where and why, in as many lines as it takes.
  Acceptance:
  - a cart survives a restart
- [ ] Take payment for a cart
  id: pay
  after: store
  What to do.
  Acceptance:
  - a paid cart cannot be paid again
` + "```" + `

Separate several ids after "after:" with commas. They must be ids from your own list.
`

// mostTasksTold keeps a large backlog from crowding the goal out of a brief.
const mostTasksTold = 100

// PlanningBrief asks an agent for the tasks that reach a goal, besides those on the board.
func (b *Board) PlanningBrief(goal, checkout string) []byte {
	var brief strings.Builder
	fmt.Fprintf(&brief, planningBrief, checkout, strings.TrimSpace(goal))
	told := 0
	for t := range b.All() {
		if t.Status == Merged || t.Status.Lost() || told == mostTasksTold {
			continue
		}
		if told == 0 {
			brief.WriteString("\n## In the backlog already\n\nThese are not done yet. Do not repeat them.\n\n")
		}
		fmt.Fprintf(&brief, "- %s\n", t.Title)
		told++
	}
	return []byte(brief.String())
}

// PlanningBriefAgain sends back an answer that could not be read. It stands alone, should the agent have forgotten.
func PlanningBriefAgain(first []byte, answer string, why error) []byte {
	const mostQuoted = loop.MaxTask / 4
	return fmt.Appendf(nil, "%s\n## Your last answer could not be read\n\n%s\nCorrect that, and report the whole "+
		"list again. The answer was:\n\n%s",
		first, loop.Quote(why.Error()), loop.Quote(strings.ToValidUTF8(answer[:min(len(answer), mostQuoted)], "")))
}
