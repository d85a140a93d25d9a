package adaptertest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/sdk"
)

// family is a conversation and its sub-agent.
func family(r role) []role { return []role{r, r + 1} }

// filesOf returns the files that a conversation and its sub-agent own, in order.
func (t *trial) filesOf(r role) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.owners)), func(path string) bool {
		return !slices.Contains(family(r), t.owners[path])
	})
}

func (t *trial) pathOf(step sdk.Step) string {
	return filepath.Join(t.home.Roots[step.Root], step.Path)
}

// removes reports whether the host, following a plan, would remove path itself.
func (t *trial) removes(plan sdk.PurgePlan, path string) bool {
	return slices.ContainsFunc(plan.Steps, func(s sdk.Step) bool {
		return len(s.Command) == 0 && within(t.pathOf(s), path)
	})
}

// carryOut does what the host would, with the fixture in the place of the agent's command.
func (t *trial) carryOut(step sdk.Step) {
	if !slices.ContainsFunc(t.description.Roots, func(r sdk.Root) bool { return r.Name == step.Root && r.Erasable }) {
		t.must(fmt.Errorf("the step for %s names root %s, which is not erasable", step.Path, step.Root))
	}
	if len(step.Command) == 0 {
		if step.Evidence != "" {
			_, err := os.Lstat(filepath.Join(t.pathOf(step), step.Evidence))
			t.expect(err == nil, "the evidence in a step is not there: %v", err)
		}
		t.must(os.RemoveAll(t.pathOf(step)))
		return
	}
	if len(t.fixture.Delete) == 0 {
		t.skip("it needs a fixture that says what the agent's delete command does")
	}
	named := false
	for r := target; r < nobody; r++ {
		if !slices.ContainsFunc(step.Command, func(arg string) bool {
			return strings.HasSuffix(arg, string(t.id(r)))
		}) {
			continue
		}
		named = true
		t.applyAll(t.fixture.Delete, t.placeholders(r))
		if t.fixture.DeleteTakesSubagents && (r == target || r == neighbour) {
			t.applyAll(t.fixture.Delete, t.placeholders(r+1))
		}
	}
	t.expect(named, "the command %q names no whole id that exists", step.Command)
}

func (t *trial) expectErased(situation string) {
	for _, path := range t.filesOf(target) {
		_, err := os.Lstat(path)
		t.expect(err != nil, "%s, %s is left", situation, path)
	}
	for _, r := range family(target) {
		t.expect(!t.verify(t.id(r), "").Exists, "%s, %s still exists", situation, t.id(r))
	}
}

func checkPurgeWhole(t *trial) {
	t.populate()
	id, child := t.id(target), t.id(targetChild)
	plan := t.plan(id)
	t.expect(!t.verify(child, "").Exists || slices.Contains(plan.Subagents, child),
		"the plan does not list the sub-agent %s", child)
	for _, step := range plan.Steps {
		t.expect(step.What != "", "the step for %s does not say what it is", step.Path)
		t.carryOut(step)
	}
	t.expectErased("after the purge")
	after := t.plan(id)
	t.expect(len(after.Steps)+len(after.Residue) == 0, "after the purge, Purge still names %+v", after)
	files := t.snapshot()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if _, owned := t.owners[path]; !owned &&
			(strings.Contains(files[path], string(id)) || strings.Contains(files[path], pointer(target))) {
			reported := slices.ContainsFunc(plan.Shared, func(shared string) bool { return within(shared, path) })
			t.expect(reported, "%s keeps a trace, but is not listed as shared", path)
		}
	}
}

func checkPurgeNeighbours(t *trial) {
	t.populate()
	// A dead holder's record may go with its own conversation, and with no other.
	_, records := t.hold()
	t.unlock()
	files := slices.Sorted(maps.Keys(t.snapshot()))
	for _, r := range []role{target, neighbour} {
		own := t.filesOf(r)
		if r == target {
			own = append(own, records...)
		}
		plan := t.plan(t.id(r))
		for _, path := range files {
			t.expect(slices.Contains(own, path) || !t.removes(plan, path),
				"the plan for %s removes %s, which is not its own", t.id(r), path)
		}
		t.expectOnlyFamily(plan, r)
	}
}

// expectOnlyFamily checks the conversations that a plan names, as opposed to its paths.
func (t *trial) expectOnlyFamily(plan sdk.PurgePlan, r role) {
	for other := target; other <= nobody; other++ {
		id := t.id(other)
		named := slices.Contains(plan.Subagents, id) || slices.ContainsFunc(plan.Steps, func(s sdk.Step) bool {
			return strings.Contains(strings.Join(s.Command, " "), string(id))
		})
		t.expect(!named || slices.Contains(family(r), other), "the plan for %s takes %s with it", t.id(r), id)
	}
}

// checkEvidenceLast is a purge that is killed after every step, and run again.
func checkEvidenceLast(t *trial) {
	t.populate()
	t.hold()
	t.unlock()
	id := t.id(target)
	steps := t.plan(id).Steps
	first := steps
	for done := 0; len(steps) > 0; done++ {
		if done > 2*len(first) {
			t.must(errors.New("the plan does not shrink as its steps are carried out"))
		}
		t.expect(t.verify(id, "").Trace, "after %d steps more remain, but Verify finds no trace", done)
		t.carryOut(steps[0])
		steps = t.plan(id).Steps
	}
	const situation = "after a purge that was planned again at each step"
	t.expectErased(situation)
	for _, step := range first {
		_, err := os.Lstat(t.pathOf(step))
		t.expect(len(step.Command) > 0 || err != nil, "%s, %s is forgotten", situation, t.pathOf(step))
	}
}
