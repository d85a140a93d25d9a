package main

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"mam.local/mam/sdk/example/store"
)

var setbacks = map[store.Kind]string{
	store.Limited:    "Usage limit reached",
	store.APIError:   "API error: 529 overloaded",
	store.NeedsLogin: "Please run /login",
	store.Full:       "API error: the prompt is too long",
}

func setback(kind store.Kind) *outcome { return ended(kind, setbacks[kind]) }

func limited(until time.Time) *outcome {
	out := setback(store.Limited)
	out.Until = until
	return out
}

// refused is how the turn ends while something is wrong with the account, and otherwise nil.
func (w *worker) refused() *outcome {
	content, _ := os.ReadFile(filepath.Join(w.home, store.Account))
	word, rest, _ := strings.Cut(strings.TrimSpace(string(content)), " ")
	switch kind := store.Kind(word); kind {
	case store.APIError, store.NeedsLogin:
		return setback(kind)
	case store.Limited:
		if until, _ := time.Parse(time.RFC3339, rest); time.Now().Before(until) {
			return limited(until)
		}
	default:
	}
	return nil
}
