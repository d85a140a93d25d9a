//go:build chaos

package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/text"
)

// trait is how a chore goes. testdata/agent.sh plays it.
type trait string

const (
	plain trait = "plain"
	// idle changes nothing.
	idle trait = "idle"
	// contested adds a line where others do, and careless also leaves the conflict's markers at first.
	contested trait = "contested"
	careless  trait = "careless"
	// clashing passes the gate alone, and fails it together with another.
	clashing trait = "clashing"
	// red fails the gate once, and broken for good.
	red    trait = "red"
	broken trait = "broken"
	// sloppy is refused once, and stubborn for good.
	sloppy   trait = "sloppy"
	stubborn trait = "stubborn"
	// quitting does its work, and then reports an error.
	quitting trait = "quitting"
	flaky    trait = "flaky"
	// guarded changes a protected path.
	guarded trait = "guarded"
	// unwanted is cancelled for good in its review, and regretted when the merge queue is making its commit.
	unwanted  trait = "unwanted"
	regretted trait = "regretted"
)

var (
	// openers start together, so that even a short run has a conflict of each kind.
	openers = []trait{careless, careless, clashing, clashing}
	traits  = slices.Concat(
		[]trait{idle, careless, red, broken, sloppy, stubborn, quitting, flaky, guarded, unwanted, regretted},
		slices.Repeat([]trait{contested, clashing, plain, plain}, 3),
		[]trait{contested, contested, red, sloppy, broken},
	)
)

// chore is a task as its user means it. Its name is the task's title, and begins with the list that it may add to.
type chore struct {
	name  string
	trait trait
	after []*chore
	// opener is among the first to start, and the user leaves it alone.
	opener bool
	// late is added during the run.
	late bool
	// curable fails until the user has removed the cause and retried it.
	curable bool
}

// doomed reports whether the chore is meant to end unmerged.
func (c *chore) doomed() bool {
	return slices.Contains([]trait{broken, stubborn, quitting, unwanted, regretted}, c.trait) && !c.curable
}

// drawChores returns a graph in which each chore comes after up to three of those just before it.
func drawChores(dice *rand.Rand, count int, traits []trait) []*chore {
	dealt := slices.Clone(openers)
	for len(dealt) < count {
		for _, card := range dice.Perm(len(traits)) {
			dealt = append(dealt, traits[card])
		}
	}
	var chores, bearing []*chore
	met := map[trait]int{}
	for i, t := range dealt[:count] {
		c := &chore{name: fmt.Sprint("a-", i), trait: t, opener: i < len(openers)}
		chores = append(chores, c)
		met[t]++
		if !c.opener {
			c.name = fmt.Sprint([]string{"a-", "b-"}[dice.IntN(2)], i)
			// Where no chore needs the user, none is there to add one.
			c.late = dice.IntN(8) == 0 && slices.Contains(traits, guarded)
			c.curable = (t == broken || t == stubborn) && met[t]%2 == 0
			recent := bearing[max(0, len(bearing)-16):]
			for _, pick := range dice.Perm(len(recent))[:dice.IntN(4)] {
				c.after = append(c.after, recent[pick])
			}
		}
		if !c.doomed() && !c.late {
			bearing = append(bearing, c)
		}
	}
	// The last can never start. Were there more like it, they would leave little of the graph to run.
	if i := slices.IndexFunc(chores, func(c *chore) bool { return c.trait == quitting && !c.late }); i >= 0 {
		chores = append(chores, &chore{name: "a-stranded", trait: plain, after: chores[i : i+1]})
	}
	return chores
}

// goal has the example agent play the chore.
func (c *chore) goal(script string) string {
	words := []string{"@sh sh", text.Quote(script), c.name, string(c.trait)}
	for _, before := range c.after {
		if before.trait != idle {
			words = append(words, before.name)
		}
	}
	if c.trait == quitting {
		words = append(words, "\n@fail I give up")
	}
	return strings.Join(words, " ")
}

// checkList returns the plan of the chores that are there from the start.
func checkList(chores []*chore, script string) string {
	var plan strings.Builder
	for _, c := range chores {
		if c.late {
			continue
		}
		lines := []string{"- [ ] " + c.name, "id: " + c.name}
		if c.opener {
			lines = append(lines, "priority: 0")
		}
		var after []string
		for _, before := range c.after {
			after = append(after, before.name)
		}
		if after != nil {
			lines = append(lines, "after: "+strings.Join(after, ", "))
		}
		lines = append(lines, strings.Split(c.goal(script), "\n")...)
		fmt.Fprintln(&plan, strings.Join(lines, "\n  "))
	}
	return plan.String()
}
