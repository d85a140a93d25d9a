package proc

import "fmt"

// Table is the live processes at one moment.
type Table struct {
	All      []Info
	byPID    map[int]Info
	children map[int][]Info
}

// Scan lists every live process.
func Scan() (Table, error) {
	all, err := scan()
	if err != nil {
		return Table{}, fmt.Errorf("list processes: %w", err)
	}
	t := Table{byPID: make(map[int]Info, len(all)), children: map[int][]Info{}}
	for _, p := range all {
		if p.Life != Gone {
			t.All = append(t.All, p)
			t.byPID[p.PID] = p
			t.children[p.Parent] = append(t.children[p.Parent], p)
		}
	}
	return t, nil
}

// Tree returns a process and then its descendants, or nothing if it is gone.
// A descendant for which skip returns true is left out with its own; skip may be nil.
func (t Table) Tree(root ID, skip func(Info) bool) []Info {
	top, ok := t.byPID[root.PID]
	if !ok || top.ID != root {
		return nil
	}
	tree := []Info{top}
	for i := 0; i < len(tree) && len(tree) <= len(t.All); i++ {
		for _, child := range t.children[tree[i].PID] {
			if skip == nil || !skip(child) {
				tree = append(tree, child)
			}
		}
	}
	return tree
}

// Children returns the processes whose parent has this pid.
func (t Table) Children(pid int) []Info { return t.children[pid] }

// Lineage returns a process and then its ancestors, nearest first.
func (t Table) Lineage(pid int) []Info {
	var line []Info
	for p, ok := t.byPID[pid]; ok && len(line) < len(t.All); p, ok = t.byPID[p.Parent] {
		line = append(line, p)
		if p.Parent == p.PID {
			break
		}
	}
	return line
}

// Holdings are what a process has open. A zero field could not be read.
type Holdings struct {
	Folder string
	// Files is not nil when it was read, even if it is empty.
	Files []string
}
