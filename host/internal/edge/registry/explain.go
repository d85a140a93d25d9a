package registry

import (
	"fmt"
	"strings"
)

// advice goes by SQLite's fixed messages, because the driver's error type exists only under cgo,
// and the macOS code has to type-check without it.
var advice = []struct{ message, next string }{
	{diskFull, "free some space on that disk; nothing recorded so far is lost"},
	{diskFails, "check that its disk has space and can be written"},
	{"database is locked", "another mam process holds it and may be suspended; resume or end that process"},
	{"malformed", damaged},
	{"not a database", damaged},
	{"readonly database", unwritable},
	{"unable to open", unwritable},
}

const (
	diskFull  = "database or disk is full"
	diskFails = "disk I/O error"
	damaged   = "it is damaged, and mam has left it as it is; restore it from a backup, " +
		"or move it aside to start empty"
	unwritable = "mam needs to write there; inside an agent's sandbox only `mam report` works"
)

// Fault is something wrong with the registry that a person can mend.
type Fault struct {
	Cause error
	Next  string
}

func (f *Fault) Error() string { return f.Cause.Error() + ": " + f.Next }

func (f *Fault) Unwrap() error { return f.Cause }

// Full reports whether an error comes of a disk that takes no more.
func Full(err error) bool {
	return err != nil && (strings.Contains(err.Error(), diskFull) || strings.Contains(err.Error(), diskFails))
}

func (v View) explain(err error) error {
	if err == nil {
		return nil
	}
	for _, a := range advice {
		if strings.Contains(err.Error(), a.message) {
			return &Fault{fmt.Errorf("registry %s: %w", v.path, err), a.next}
		}
	}
	return fmt.Errorf("registry %s: %w", v.path, err)
}
