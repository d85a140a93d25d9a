package browser

import "testing"

func TestAPageSaysWhenItIsDisconnectedAndComesBack(t *testing.T) {
	s := newSite(t, "")
	s.add("One", "")
	b := s.open("tasks/t1")
	s.stopServing()
	b.sees("#offline", "Disconnected")
	s.OK("task", "hold", "t1")
	s.serve()
	b.seesNo("#offline")
	b.sees(".status", "held")
	b.look("task")
}
