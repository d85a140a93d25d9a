package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/hashicorp/go-hclog"
)

// What a plugin may print in a minute. Past the first limit its lines are
// dropped, and past the second it is ended.
const (
	loggedPerMinute  = 1 << 20
	printedPerMinute = 16 << 20
	maxLine          = 16 << 10
	maxQuote         = 1000
)

var errFlood = errors.New("ended for flooding its output")

// output carries all that one process prints into the host's log.
type output struct {
	log  hclog.Logger
	kill func(error)

	mu      sync.Mutex
	since   time.Time
	printed int
	logged  int
	// last is the latest line that was not a log entry, or the first of a crash.
	last    string
	crashed bool
}

func newOutput(log hclog.Logger, kill func(error)) *output {
	return &output{log: log, kill: kill, since: time.Now()}
}

func (o *output) lastWords() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.last == "" {
		return ""
	}
	return ": " + quotable(o.last)
}

func (o *output) relay(line []byte) {
	// The host's stamp and prefix count too, or short lines would fill a disk.
	const overhead = 64
	if o.logged > loggedPerMinute || len(bytes.TrimSpace(line)) == 0 {
		return
	}
	o.logged += len(line) + overhead
	if o.logged > loggedPerMinute {
		o.log.Warn("too much output: dropping the rest of this minute's")
		return
	}
	var entry map[string]any
	_ = json.Unmarshal(line, &entry) // Anything else is plain text.
	message, isEntry := entry["@message"].(string)
	if !isEntry {
		if !o.crashed {
			o.last = string(line)
			o.crashed = strings.HasPrefix(o.last, "panic: ") || strings.HasPrefix(o.last, "fatal error: ")
		}
		o.log.Info(quotable(string(line)))
		return
	}
	name, _ := entry["@level"].(string)
	level := hclog.LevelFromString(name)
	if level == hclog.NoLevel || level == hclog.Off {
		level = hclog.Info
	}
	var pairs []any
	for _, key := range slices.Sorted(maps.Keys(entry)) {
		if !strings.HasPrefix(key, "@") {
			pairs = append(pairs, quotable(key), entry[key])
		}
	}
	o.log.Log(level, quotable(message), pairs...)
}

// stream cuts one of a process's outputs into lines.
type stream struct {
	*output
	// first, if set, takes the first line instead of the log.
	first chan<- string
	line  []byte
}

func (o *output) stream() *stream { return &stream{output: o} }

func (s *stream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.since) > time.Minute {
		s.since, s.printed, s.logged = time.Now(), 0, 0
	}
	s.printed += len(data)
	if s.printed > printedPerMinute {
		s.kill(errFlood)
		return len(data), nil
	}
	for part := range bytes.Lines(data) {
		part, ended := bytes.CutSuffix(part, []byte("\n"))
		s.line = append(s.line, part[:min(len(part), maxLine-len(s.line))]...)
		if ended {
			s.endLine()
		}
	}
	return len(data), nil
}

func (s *stream) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endLine()
}

func (s *stream) endLine() {
	if s.first != nil {
		s.first <- string(s.line)
		s.first = nil
	} else {
		s.relay(s.line)
	}
	s.line = s.line[:0]
}

// quotable makes a plugin's words one short line that cannot steer a terminal.
func quotable(text string) string {
	if len(text) > maxQuote {
		text = strings.ToValidUTF8(text[:maxQuote], "") + "…"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
