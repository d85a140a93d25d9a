package scenario

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

var mornings = flag.Uint64("mornings", 2, "how many seeds to decide on tasks with")

// ledger is how many lines each task's file should have on a branch. Each attempt adds one.
type ledger map[task.ID]int

func (l ledger) String() string {
	var files []string
	for _, id := range slices.Sorted(maps.Keys(l)) {
		if l[id] > 0 {
			files = append(files, fmt.Sprintf("%s:%d", id, l[id]))
		}
	}
	return strings.Join(files, "\n")
}

func TestAfterAnyDecisionsEachBranchHasJustWhatWasDecided(t *testing.T) {
	for seed := range *mornings {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := newProject(rig.OnTmux(t), `*:implement:1) echo line >> $task;;`)
			dice, next, base := rand.New(rand.NewPCG(seed, 0)), ledger{}, ledger{}
			for id := task.ID(1); id <= 4; id++ {
				p.add("Task " + id.String())
				next[id] = 1
			}
			p.run().Exits(0)
			for step := range 16 {
				listed := rig.JSON[[]view.Task](p.World, "task", "list", "--all")
				for id := range next {
					there := slices.ContainsFunc(listed, func(t view.Task) bool { return t.TaskID == id })
					if !there && (next[id] != base[id] || next[id] == 0) {
						t.Fatalf("%s was cleaned away, though it is not landed", id)
					}
				}
				if len(listed) == 0 {
					return
				}
				id := listed[dice.IntN(len(listed))].TaskID
				t.Log(p.decide(dice, step, id, next, base), id)
				p.expect("git grep -c line main -- 't?' | cut -d: -f2-", base.String())
				p.expect("git grep -c line mam/next -- 't?' | cut -d: -f2-", next.String())
			}
			p.OK("task", "land")
			p.expect("git grep -c line -- 't?' | cat; git status --porcelain", next.String())
		})
	}
}

const taken = "git commit -q --allow-empty -m Take && git branch -qD "

// decide does one thing that a person might in the morning, notes what that should do, and says what it was.
func (p project) decide(dice *rand.Rand, step int, id task.ID, next, base ledger) string {
	p.T.Helper()
	switch roll := dice.IntN(14); {
	case roll < 2 && next[id] > 0:
		p.OK("task", "revert", id.String())
		next[id] = 0
		return "revert"
	case roll < 4:
		p.OK("task", "rework", id.String(), "Once more")
		p.run().Exits(0)
		next[id]++
		return "rework"
	case roll < 7:
		p.OK("task", "land", id.String())
		base[id] = next[id]
		return "land"
	case roll < 9:
		how := []string{"merge -q --no-ff --no-commit", "merge -q --squash"}[roll%2]
		p.OK("task", "land", id.String(), "--branch", "offer")
		p.sh("! git rev-parse -q --verify offer || { git " + how + " offer 2>&1 && " + taken + "offer; }")
		base[id] = next[id]
		return how
	case roll < 10:
		p.OK("task", "land")
		maps.Copy(base, next)
		return "land all"
	case roll < 11:
		p.sh(fmt.Sprintf("touch own%d; git add .; git commit -qm Own", step))
		return "commit"
	case roll < 13:
		p.sh("git branch copy mam/next")
		maps.Copy(base, next)
		if next[id] > 0 && roll%2 == 0 {
			p.OK("task", "revert", id.String())
			next[id] = 0
		} else {
			p.OK("task", "rework", id.String(), "Once more")
			p.run().Exits(0)
			next[id]++
		}
		// A squash, with any conflict resolved for the copy.
		p.sh("git restore -s copy -SW -- . ':!own*' && " + taken + "copy")
		return "squash the state before a decision on"
	}
	p.OK("clean", "--all", "--yes")
	p.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
	return "clean"
}
