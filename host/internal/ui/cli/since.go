package cli

import (
	"fmt"
	"strings"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/rule/task"
)

// parseSince reads a moment in the past: a duration before now, the last time that the clock showed a time, or a date.
func parseSince(s string, now time.Time) (time.Time, error) {
	word := strings.ToLower(strings.TrimSpace(s))
	if d, err := config.ParseDuration(word); err == nil {
		return now.Add(-d), nil
	}
	yesterday := now.AddDate(0, 0, -1)
	if day, ok := map[string]time.Time{"today": now, "yesterday": yesterday}[word]; ok {
		word = day.Format(time.DateOnly)
	}
	at, err := task.ParseUntil(word, yesterday)
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05"} {
		if err != nil {
			at, err = time.ParseInLocation(layout, strings.ToUpper(word), now.Location())
		}
	}
	switch {
	case err != nil:
		return at, fmt.Errorf("%.40q is not a duration such as 12h, a time such as 22:00, or a date such as 2030-01-31",
			s)
	case at.After(now):
		return at, fmt.Errorf("%.40q is in the future: give a moment that has passed", s)
	}
	return at, nil
}
