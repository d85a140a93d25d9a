package planfile

import (
	"errors"
	"fmt"
	"strings"

	"mam.local/mam/host/internal/rule/task"
)

// names finds a task by what people call it. A name that two tasks have leads to no key.
type names map[string]task.Key

func (n names) add(key task.Key, all ...string) {
	for _, name := range all {
		name = fold(name)
		if other, taken := n[name]; taken && other != key {
			n[name] = ""
		} else if name != "" {
			n[name] = key
		}
	}
}

func (n names) has(name string) bool {
	_, there := n[fold(name)]
	return there
}

func (n names) find(name string) (task.Key, error) {
	name = strings.TrimSpace(name)
	switch key, there := n[fold(name)]; {
	case !there:
		return "", fmt.Errorf("comes after %.80q, and no task has that title or id", name)
	case key == "":
		return "", fmt.Errorf("comes after %.80q, and two tasks have that name: give the one that is meant an id", name)
	default:
		return key, nil
	}
}

// findAll reads names between commas or semicolons. A title may hold those itself, so the longest name wins.
func (n names) findAll(list string) ([]task.Key, error) {
	if isBlank(list) {
		return nil, errors.New("does not say what it comes after: give titles or ids on the same line")
	}
	if word := fold(list); !n.has(list) && (word == "none" || word == "nothing" || word == "-") {
		return nil, nil
	}
	var ends []int
	for i, r := range list + "," {
		if r == ',' || r == ';' {
			ends = append(ends, i)
		}
	}
	const mostCommas = 8
	var keys []task.Key
	for start := 0; len(ends) > 0; {
		last := min(len(ends)-1, mostCommas)
		for last > 0 && !n.has(list[start:ends[last]]) {
			last--
		}
		if name := list[start:ends[last]]; !isBlank(name) {
			key, err := n.find(name)
			if err != nil {
				return nil, err
			}
			keys = append(keys, key)
		}
		start, ends = ends[last]+1, ends[last+1:]
	}
	return keys, nil
}
