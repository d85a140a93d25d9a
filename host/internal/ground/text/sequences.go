//go:build !noserve

package text

import "github.com/charmbracelet/x/ansi"

func stripSequences(s string) string { return ansi.Strip(s) }
