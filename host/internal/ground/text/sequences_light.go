//go:build noserve

package text

// stripSequences does nothing in mam-report, which shows no screen and would spend a seventh of an empty program's
// time on the library's tables. [Clean] still removes the control character that makes a sequence one.
func stripSequences(s string) string { return s }
