package web

import (
	"html/template"
	"net/url"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/view"
)

// functions are those of every template.
func (s *Server) functions() template.FuncMap {
	return template.FuncMap{
		"root": s.address.Root, "mam": func() string { return s.Command }, "escape": url.PathEscape,
		"clean": text.Clean, "prose": prose, "span": view.Span, "clock": clock, "count": text.Count,
		"short": func(hash string) string { return hash[:min(len(hash), 8)] }, "buttons": buttonsOf,
	}
}

// prose shows one of mam's messages, with the commands between its backticks as code.
func prose(message string) template.HTML {
	parts := strings.Split(template.HTMLEscapeString(text.Clean(message)), "`")
	for i := 1; i < len(parts); i += 2 {
		if i == len(parts)-1 {
			parts[i] = "`" + parts[i]
		} else {
			parts[i] = "<code>" + parts[i] + "</code>"
		}
	}
	return template.HTML(strings.Join(parts, ""))
}

// clock is a time of day, with as much of its date as tells it from today's.
func clock(t time.Time) string {
	t = t.Local()
	switch {
	case t.Format(time.DateOnly) == time.Now().Format(time.DateOnly):
		return t.Format("15:04")
	case time.Since(t).Abs() < 6*24*time.Hour:
		return t.Format("Mon 15:04")
	}
	return t.Format("2 Jan 15:04")
}
