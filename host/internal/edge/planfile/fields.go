package planfile

import (
	"fmt"
	"strconv"
	"strings"

	"mam.local/mam/host/internal/rule/task"
)

// field is something that a line of the form `name: value` says of its task.
type field int

const (
	noField field = iota
	afterField
	acceptanceField
	priorityField
	agentField
	idField
)

func fieldNamed(name string) field {
	switch strings.Trim(fold(name), "*_") {
	case "after", "depends on":
		return afterField
	case "acceptance", "acceptance criteria", "independent test":
		return acceptanceField
	case "priority":
		return priorityField
	case "agent":
		return agentField
	case "id":
		return idField
	}
	return noField
}

// cutField reads a line, whose name may be in bold with the colon inside or outside.
func cutField(line string) (field, string) {
	name, value, found := strings.Cut(line, ":")
	if !found || len(name) > 30 {
		return noField, ""
	}
	if opened := name[:len(name)-len(strings.TrimLeft(name, "*_"))]; !strings.HasSuffix(name, opened) {
		value = strings.TrimPrefix(value, opened)
	}
	return fieldNamed(name), strings.TrimSpace(value)
}

func parsePriority(word string) (task.Priority, error) {
	switch fold(word) {
	case "critical", "urgent":
		return 0, nil
	case "high":
		return 1, nil
	case "", "medium", "normal":
		return task.DefaultPriority, nil
	case "low":
		return 3, nil
	}
	n, err := strconv.ParseUint(strings.TrimPrefix(fold(word), "p"), 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%.40q is no priority: give high, medium, low, or a number from 0, the most urgent", word)
	}
	return task.Priority(n), nil
}
