package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// line writes one value as a line of its own.
func line[T ~string](value T) func(io.Writer) {
	return func(w io.Writer) { fmt.Fprintln(w, strings.TrimSuffix(string(value), "\n")) }
}

// table writes rows in columns, measured as a terminal shows them. An empty cell is a dash.
func table(w io.Writer, rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = cmp.Or(row[i], "-")
			if i < len(row)-1 {
				widths[i] = max(widths[i], ansi.StringWidth(row[i]))
			}
		}
	}
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			fmt.Fprint(w, cell, strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		fmt.Fprintln(w, row[len(row)-1])
	}
}

func dropLastColumn(rows [][]string, drop bool) [][]string {
	for i := range rows {
		if drop && len(rows[i]) > 1 {
			rows[i] = rows[i][:len(rows[i])-1]
		}
	}
	return rows
}

func clock(t time.Time) string { return t.Local().Format(time.TimeOnly) }
