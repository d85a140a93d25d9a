package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"mam.local/mam/sdk/record"
)

// entry is one line of a transcript.
type entry struct {
	Type        string
	Cwd         string
	Timestamp   time.Time
	IsMeta      bool
	IsSidechain bool
	// Content belongs to a system line, and Message to the user's and the model's.
	Content text
	Message struct {
		Content    text
		StopReason string `json:"stop_reason"`
	}
	IsAPIErrorMessage bool
	Error             text
	APIError          text
	QuotaLimits       struct {
		Status   string
		ResetsAt int64
	}
	CustomTitle, AITitle string
}

// text is a string, or the text blocks of a list.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	var blocks []struct{ Text string }
	switch {
	case data[0] == '"':
		return json.Unmarshal(data, (*string)(t))
	case json.Unmarshal(data, &blocks) == nil:
		for _, block := range blocks {
			*t += text(block.Text)
		}
	}
	return nil
}

// decode reads a line if it has one of the marks, which spares it the request
// dumps that make up most of a transcript. A field of a new type is left unset.
func decode(line []byte, marks ...string) (e entry, ok bool) {
	for _, mark := range marks {
		if bytes.Contains(line, []byte(mark)) {
			var mistyped *json.UnmarshalTypeError
			err := json.Unmarshal(line, &e)
			return e, (err == nil || errors.As(err, &mistyped)) && !e.IsSidechain
		}
	}
	return e, false
}

func (e entry) words() string { return string(e.Content + e.Message.Content) }

// local reports whether the line belongs to a command, such as /model, that the model never sees.
func (e entry) local() bool {
	for _, tag := range []string{"<command-name>", "<local-command-", "<bash-input>", "<bash-stdout>"} {
		if strings.HasPrefix(e.words(), tag) {
			return true
		}
	}
	return false
}

// opening is how a transcript begins.
type opening struct {
	// folder is the first that any line names. Later lines follow the model's cd.
	folder string
	time   time.Time
	// cleared is when /clear began the conversation, if it did.
	cleared time.Time
	prompt  string
}

func readOpening(path string) (opening, error) {
	var o opening
	lines := 0
	err := record.Forward(path, func(line []byte) bool {
		lines++
		if e, ok := decode(line, `"cwd"`); ok && e.Cwd != "" {
			if o.folder == "" {
				o.folder, o.time = e.Cwd, e.Timestamp
			}
			if o.cleared.IsZero() && strings.HasPrefix(e.words(), "<command-name>/clear<") {
				o.cleared = e.Timestamp
			}
			if e.Type == "user" && !e.IsMeta && !e.local() {
				o.prompt = e.words()
				return false
			}
		}
		return o.folder == "" || lines < 64
	})
	if o.folder != "" {
		err = nil
	}
	return o, err
}

// tailLimit bounds what a look at a transcript's end reads.
const tailLimit = 1 << 20

// closing is how a transcript ends.
type closing struct {
	// last is the latest message of the user's or the model's.
	last entry
	// loggedIn is set when a login has succeeded since.
	loggedIn bool
}

func readClosing(path string) (closing, error) {
	var c closing
	err := record.Backward(path, tailLimit, func(line []byte) bool {
		e, ok := decode(line, `"role":"assistant"`, `"role":"user"`, "Login successful")
		switch {
		case !ok:
		case e.local():
			c.loggedIn = c.loggedIn || strings.HasPrefix(e.words(), "<local-command-stdout>Login successful")
		case e.Type == "user", e.Type == "assistant":
			c.last = e
			return false
		}
		return true
	})
	return c, err
}

// open reports whether the transcript stops in the middle of a turn.
func (c closing) open() bool {
	if c.last.Type == "user" {
		return !strings.HasPrefix(c.last.words(), "[Request interrupted")
	}
	return c.last.Message.StopReason == "tool_use"
}

// readTitle returns the name that the user, or else the model, last gave the conversation.
func readTitle(path string) string {
	var custom, generated string
	// With no title in reach, the first prompt will do.
	_ = record.Backward(path, 64<<10, func(line []byte) bool {
		if e, ok := decode(line, `"customTitle"`, `"aiTitle"`); ok {
			custom, generated = e.CustomTitle, cmp.Or(generated, e.AITitle)
		}
		return custom == ""
	})
	return cmp.Or(custom, generated)
}
