package mux

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Environ is a list of KEY=VALUE entries, in which the last of a key counts.
type Environ []string

// Get returns a variable's value, which is empty if it is not set.
func (e Environ) Get(key string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

// Without returns a copy that lacks these keys. It is never nil, which os/exec
// would take to mean the caller's own environment.
func (e Environ) Without(keys ...string) Environ {
	return slices.DeleteFunc(append(Environ{}, e...), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return slices.Contains(keys, key)
	})
}

// Program returns the absolute path of a program on PATH, or "". Relative
// entries are skipped, since they would let a workspace supply the program.
func (e Environ) Program(name string) string {
	for _, folder := range filepath.SplitList(e.Get("PATH")) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path
		}
	}
	return ""
}
