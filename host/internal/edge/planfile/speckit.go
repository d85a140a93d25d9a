package planfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"mam.local/mam/host/internal/rule/task"
)

// phase is a section of spec-kit's tasks.md. Its steps are too small to review, and a test that is meant to fail
// precedes its code, so the phase is the task.
type phase struct {
	section
	steps []item
}

var (
	stepID        = pattern(`^\**\[?([Tt]\d{3,}[a-z]?)\b`)
	anyStepID     = pattern(`(?i)\bT\d{3,}[a-z]?\b`)
	stepDepends   = pattern(`(?i)\(depends on:? ([^)]*)\)`)
	storyTag      = pattern(`(?i)\[US\d+\]`)
	storyTitle    = pattern(`(?i)user story|\bUS\d`)
	sharedTitle   = pattern(`(?i)^(setup|foundation|polish)`)
	phaseNumber   = pattern(`^(?i:final phase|\S+ [\d.]+|\S+ N)\s*[:：–—-]\s*`)
	brokenPhase   = pattern(`(?i)^\S*##\PL*phase`)
	phasePriority = pattern(`(?i)\(priority:\s*(P\d)\).*`)
)

// name leaves out what changes when phases are renumbered or ranked anew.
func (p phase) name() string {
	return cmp.Or(phasePriority().ReplaceAllString(phaseNumber().ReplaceAllString(p.title, ""), ""), p.title)
}

// isStory reports whether the phase may be done beside its neighbours. The tags tell that in any language.
func (p phase) isStory() bool {
	untagged := func(step item) bool { return !storyTag().MatchString(step.words) }
	return !sharedTitle().MatchString(p.name()) &&
		(storyTitle().MatchString(p.title) || !slices.ContainsFunc(p.steps, untagged))
}

func isStep(it item) bool { return stepID().MatchString(it.words) }

// phases returns nothing unless the items are numbered as spec-kit's are, under the headings of numbered phases.
func (d document) phases(items []item) []phase {
	if !slices.ContainsFunc(items, isStep) {
		return nil
	}
	sections := d.sections()
	first := slices.IndexFunc(sections, func(s section) bool {
		return s.level > 1 && (phaseNumber().MatchString(s.title) || strings.HasPrefix(fold(s.title), "phase "))
	})
	if first < 0 {
		return nil
	}
	var phases []phase
	from := func(line int) int {
		i, _ := slices.BinarySearchFunc(items, line, func(it item, line int) int { return it.line - line })
		return i
	}
	for _, s := range sections {
		steps := items[from(s.line):from(s.end)]
		if s.level == sections[first].level && slices.ContainsFunc(steps, isStep) {
			phases = append(phases, phase{s, steps})
		}
	}
	return phases
}

func (r Reader) specKit(doc document, phases []phase, items []item) (task.Batch, error) {
	batch := task.Batch{Format: SpecKit, Source: doc.source}
	intro := specKitIntro(doc.file)
	named, steps := map[string]int{}, names{}
	outside := len(items)
	for node := range children(doc.root) {
		if err := doc.checkHeadings(node); err != nil {
			return batch, err
		}
	}
	for _, p := range phases {
		named[fold(p.name())]++
		outside -= len(p.steps)
	}
	for _, p := range phases {
		d := doc.phaseDraft(p, intro)
		if named[fold(p.name())] > 1 {
			d.Key = keyIn(doc.source, p.title)
		}
		for _, step := range p.steps {
			if id := stepID().FindStringSubmatch(step.words); id != nil {
				steps.add(d.Key, id[1])
			}
		}
		batch.Drafts = append(batch.Drafts, d)
	}
	if outside > 0 {
		batch.Notes = []string{fmt.Sprintf("%s has boxes outside its phases (%d), which are left out.",
			doc.shown, outside)}
	}
	orderPhases(phases, batch.Drafts)
	for i, p := range phases {
		if err := doc.addStepOrder(p, steps, &batch.Drafts[i]); err != nil {
			return batch, err
		}
	}
	return batch, nil
}

// checkHeadings refuses a phase whose heading is broken, since its steps would join the phase before.
func (d document) checkHeadings(node ast.Node) error {
	for line, words := range d.prose(node) {
		if brokenPhase().MatchString(words) {
			return d.at(line).Errorf("Markdown does not take %.40q for a heading: begin it with ## and a space", words)
		}
	}
	return nil
}

func specKitIntro(f file) string {
	const ask = "Do the open steps below, in their order. They are one phase of %s, and its other phases are other " +
		"tasks. Leave its boxes as they are."
	if f.source == "" {
		return fmt.Sprintf(ask, "a spec-kit tasks.md")
	}
	var beside []string
	for _, name := range []string{"spec.md", "plan.md"} {
		if _, err := os.Stat(filepath.Join(filepath.Dir(f.shown), name)); err == nil {
			beside = append(beside, filepath.Join(filepath.Dir(f.source), name))
		}
	}
	if beside == nil {
		return fmt.Sprintf(ask, f.source)
	}
	return fmt.Sprintf(ask+" First read %s.", f.source, strings.Join(beside, " and "))
}

func (d document) phaseDraft(p phase, intro string) task.Draft {
	draft := task.Draft{Key: keyIn(d.source, p.name()), Title: p.title, Place: d.at(p.line),
		Priority: task.DefaultPriority}
	if !slices.ContainsFunc(p.steps, func(step item) bool { return !step.done }) {
		draft.Standing = task.Finished
	}
	if match := phasePriority().FindStringSubmatch(p.title); match != nil {
		draft.Priority, _ = parsePriority(match[1]) // the pattern admits only a priority
	}
	var goal, acceptance []string
	inTest := false
	for _, line := range d.lines(p.body, p.end) {
		kind, value := cutField(line)
		switch {
		case kind == acceptanceField:
			acceptance, inTest = append(acceptance, value), true
		case inTest && !isBlank(line) && !strayItem().MatchString(line):
			acceptance = append(acceptance, line)
		case inTest && isBlank(line):
			inTest = false
		default:
			goal, inTest = append(goal, line), false
		}
	}
	body := strings.TrimSpace(strings.TrimSuffix(block(goal), "\n---"))
	draft.Spec = task.Spec{Goal: paragraphs(intro, body), Acceptance: block(acceptance)}
	return draft
}

// orderPhases puts each story after the shared phase before it, and each shared phase after all that precedes it.
func orderPhases(phases []phase, drafts []task.Draft) {
	var shared, stories []task.Key
	for i, p := range phases {
		d := &drafts[i]
		switch {
		case d.Standing == task.Finished:
		case p.isStory():
			d.After, stories = slices.Clone(shared), append(stories, d.Key)
		case stories != nil:
			d.After, shared, stories = stories, []task.Key{d.Key}, nil
		default:
			d.After, shared = shared, []task.Key{d.Key}
		}
	}
}

// addStepOrder has a phase wait for the phases that hold what its open steps depend on.
func (d document) addStepOrder(p phase, steps names, draft *task.Draft) error {
	for _, step := range p.steps {
		match := stepDepends().FindStringSubmatch(step.words)
		if step.done || match == nil {
			continue
		}
		for _, id := range anyStepID().FindAllString(match[1], -1) {
			key, err := steps.find(id)
			if err != nil {
				return d.at(step.line).Errorf("this step %w", err)
			}
			if key != draft.Key {
				draft.After = append(draft.After, key)
			}
		}
	}
	return nil
}
