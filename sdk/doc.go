// Package sdk is the contract between mam and an agent's adapter.
//
// An adapter is a program that implements [Adapter] and calls [Serve]. mam runs
// it in a sandbox where it can read the roots that it declares and nothing else:
// it never writes, signals or connects. The adapter decides and the host acts.
// What a sandbox cannot see, such as other processes' folders and open files,
// arrives in the request.
//
// Package basic makes an adapter from a description, and is the place to begin.
//
// Two rules hold for every call. "Permission denied" is never "absent": when an
// adapter cannot look, it answers unknown or returns an error. And identity is
// assigned or proven, never guessed: the newest file proves nothing.
package sdk
