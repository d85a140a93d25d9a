package backlog

import (
	"sync"

	"mam.local/mam/host/internal/rule/task"
)

// slots are the places that a run's tasks have at workers. A task keeps its place from one step to the next, so that
// work which has begun is not overtaken.
type slots struct {
	mu   sync.Mutex
	held map[task.ID]slot
}

type slot struct {
	// worker is an agent's name, and number counts from one.
	worker string
	number int
}

// restore gives the tasks the places in which an earlier process has left their steps.
func (s *slots) restore(seated []task.Task) {
	s.held = map[task.ID]slot{}
	for _, t := range seated {
		if t.Seat.Lease != "" {
			s.held[t.ID] = slot{t.Seat.Worker, t.Seat.Slot}
		}
	}
}

// take moves a task to a worker with so many slots, and reports whether there is room.
func (s *slots) take(id task.ID, worker string, most int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[id].worker == worker {
		return true
	}
	delete(s.held, id)
	taken := map[int]bool{}
	for _, other := range s.held {
		if other.worker == worker {
			taken[other.number] = true
		}
	}
	number := 1
	for taken[number] {
		number++
	}
	if len(taken) < most {
		s.held[id] = slot{worker, number}
	}
	return len(taken) < most
}

func (s *slots) leave(id task.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.held, id)
}

func (s *slots) of(id task.ID) slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held[id]
}

// counts returns how many each worker has given out.
func (s *slots) counts() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := map[string]int{}
	for _, held := range s.held {
		counts[held.worker]++
	}
	return counts
}

// discount has a task's own place count as free, to that task.
func (s *slots) discount(a task.Accounts, id task.ID) {
	worker := s.of(id).worker
	if standing, known := a.Of[worker]; known {
		standing.Sessions--
		a.Of[worker] = standing
	}
}
