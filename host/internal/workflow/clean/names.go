package clean

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

// named are the things that a caller has singled out.
type named struct {
	tasks     []task.ID
	loops     []loop.ID
	checkouts []string
}

func (n named) some() bool { return len(n.tasks)+len(n.loops)+len(n.checkouts) > 0 }

// readNames takes a loop only by its whole id, since the end of one may look like a task's.
func (s *survey) readNames(context.Context) error {
	shelved, err := git.ReadShelf(s.shelf)
	if err != nil {
		return err
	}
	for _, word := range s.request.Names {
		word = strings.ToLower(strings.TrimSpace(word))
		id, notTask := task.ParseID(word)
		i := slices.IndexFunc(s.allLoops, func(l loop.Loop) bool { return strings.EqualFold(string(l.ID), word) })
		switch {
		// One that is gone may have left something, such as its conversations.
		case notTask == nil && id <= s.last:
			s.named.tasks = append(s.named.tasks, id)
		case i >= 0 && s.allLoops[i].Task != "":
			return fmt.Errorf("%s is a part of the task %s: name that", s.allLoops[i].ID, s.allLoops[i].Task)
		case i >= 0:
			s.named.loops = append(s.named.loops, s.allLoops[i].ID)
		case slices.Contains(shelved.Checkouts, word):
			s.named.checkouts = append(s.named.checkouts, word)
		default:
			return fmt.Errorf("this workspace has no task, loop or checkout %.80q: `mam clean --dry-run` shows "+
				"what it has", word)
		}
	}
	return nil
}

// ofTask says whether the request is about what belongs to a task, and why that stays if it does.
func (s *survey) ofTask(name string) (concerned bool, why string) {
	id, err := task.ParseID(name)
	_, gone := s.board.Get(id)
	goes := s.leaving[id] || err == nil && gone != nil && id <= s.last
	return !s.named.some() || slices.Contains(s.named.tasks, id), when(!goes, whyPart)
}
