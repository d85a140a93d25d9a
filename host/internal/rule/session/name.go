package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Name is unique within a workspace.
type Name string

// Role is what a session is for, such as creator, reviewer or planner.
type Role string

// The roles by which a loop's team is picked. A session that was given none is a creator.
const (
	Creator  Role = "creator"
	Reviewer Role = "reviewer"
	Planner  Role = "planner"
)

// wellFormed allows what can be a folder's name and a word in a command that mam suggests.
// As a regular expression it would cost every command milliseconds to compile.
func wellFormed(s string) bool {
	runes := []rune(s)
	return len(runes) > 0 && len(runes) <= 80 && unicode.In(runes[0], unicode.L, unicode.N) &&
		!slices.ContainsFunc(runes, func(r rune) bool {
			return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("._-", r)
		})
}

// ParseName checks a name that a user chose.
func ParseName(s string) (Name, error) {
	if !wellFormed(s) {
		return "", fmt.Errorf("%q cannot name a session: use up to 80 letters, digits, dots, dashes and underscores, "+
			"beginning with a letter or a digit", s)
	}
	if strings.EqualFold(s, "human") {
		return "", errors.New(`"human" is reserved for jobs that a person does: choose another name`)
	}
	return Name(s), nil
}

// ParseRoles checks roles, and drops repeats.
func ParseRoles(words []string) ([]Role, error) {
	var roles []Role
	for _, word := range words {
		role := Role(strings.ToLower(strings.TrimSpace(word)))
		if !wellFormed(string(role)) {
			return nil, fmt.Errorf("%q cannot be a role: use one word, such as creator, reviewer or planner", word)
		}
		if !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	if len(roles) == 0 {
		return []Role{Creator}, nil
	}
	return roles, nil
}

// DefaultName returns <roles>-<agent>-NN with the lowest number that is free.
func DefaultName(roles []Role, agent string, taken []Name) Name {
	var stem strings.Builder
	for _, role := range roles {
		stem.WriteString(string(role) + "-")
	}
	used := make(map[Name]bool, len(taken))
	for _, name := range taken {
		used[name] = true
	}
	for n := 1; ; n++ {
		if name := Name(fmt.Sprintf("%s%s-%02d", stem.String(), agent, n)); !used[name] {
			return name
		}
	}
}
