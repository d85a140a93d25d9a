package proc

import (
	"os"
	"strconv"
	"strings"
	"sync"
)

// fewRoots have fewer threads among them than a machine has processes.
const fewRoots = 16

var listsChildren = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

// ScanBelow lists some processes and their descendants, and maybe others. For a few it costs far less than [Scan].
func ScanBelow(roots ...ID) (Table, error) {
	if len(roots) > fewRoots || !listsChildren() {
		return Scan()
	}
	t := Table{byPID: map[int]Info{}, children: map[int][]Info{}}
	var todo []int
	for _, root := range roots {
		todo = append(todo, root.PID)
	}
	for ; len(todo) > 0; todo = todo[1:] {
		if _, known := t.byPID[todo[0]]; known {
			continue
		}
		if p, err := find(todo[0]); err == nil && p.Life != Gone {
			t.All, t.byPID[p.PID], t.children[p.Parent] = append(t.All, p), p, append(t.children[p.Parent], p)
			todo = append(todo, childrenOf(p.PID)...)
		}
	}
	return t, nil
}

// childrenOf asks each thread, since Linux keeps a child with the one that started it.
func childrenOf(pid int) (children []int) {
	threads, _ := list(procPath(pid, "task"))
	for _, thread := range threads {
		pids, _ := read(pid, "task/"+thread+"/children")
		for word := range strings.FieldsSeq(string(pids)) {
			if child, err := strconv.Atoi(word); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}
