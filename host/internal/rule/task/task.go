// Package task owns the rules of a backlog: what a task is, which may start, and how a run ends.
// It does no I/O: package backlog carries them out.
package task
