package tmux

import (
	"context"
	"strings"

	"mam.local/mam/host/internal/edge/mux"
)

// keysFor says what the person presses, in a pane's session, to run a tmux command.
func (t *Tmux) keysFor(ctx context.Context, pane mux.Pane, command string) string {
	s := newScript()
	s.line("display-message -p -t %s %s", quote(pane.ID), s.record("#{prefix} #{prefix2}"))
	s.line("list-keys")
	r, _ := t.run(ctx, s) // without an answer, the hint names no key
	// bound holds a key for each table.
	bound := map[string]string{}
	for line := range strings.Lines(strings.Join(r.records, "")) {
		_, binding, _ := strings.Cut(line, " -T ")
		if words := strings.Fields(binding); len(words) > 2 && strings.Join(words[2:], " ") == command {
			bound[words[0]] = keyName(words[1])
		}
	}
	prefixes := strings.Fields(strings.ReplaceAll(r.first(), "None", ""))
	switch {
	case len(prefixes) > 0 && bound["prefix"] != "":
		return "the prefix key (" + keyName(prefixes[0]) + "), then " + bound["prefix"]
	case bound["root"] != "":
		return bound["root"]
	}
	return "the keys for tmux's " + command
}

// keyName spells one of tmux's keys, such as C-a, as a keyboard does.
func keyName(key string) string {
	if letter, ok := strings.CutPrefix(key, "C-"); ok && len(letter) == 1 {
		return "Ctrl-" + strings.ToUpper(letter)
	}
	return strings.NewReplacer("C-", "Ctrl-", "M-", "Alt-", `\\`, `\`, `\`, "").Replace(key)
}
