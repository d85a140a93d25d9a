package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	"mam.local/mam/host/internal/ground/text"
)

// printer prints for a person or, with --json, for a program. All that it prints
// as text is cleaned, since much of it was written by an agent.
type printer struct {
	stdout, stderr io.Writer
	json           bool
	// streaming puts each JSON value on one line.
	streaming bool
	printed   bool
	// workspace is the one that the command acts on.
	workspace string
	// workspaceFlag is the value of --workspace, quoted, if it was given.
	workspaceFlag string
}

// print prints a command's result. For a person it is whatever human writes, which may be nil.
func (p *printer) print(result any, human func(io.Writer)) error {
	p.printed = true
	if p.json {
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if !p.streaming {
			encoder.SetIndent("", "  ")
		}
		if err := encoder.Encode(result); err != nil {
			return err
		}
		_, err := io.WriteString(p.stdout, text.EscapeJSON(encoded.String()))
		return err
	}
	if human == nil {
		return nil
	}
	var page bytes.Buffer
	human(&page)
	_, err := io.WriteString(p.stdout, text.Clean(page.String()))
	return err
}

// say prints progress or a hint.
func (p *printer) say(format string, args ...any) {
	fmt.Fprintln(p.stderr, p.aimed(text.Clean(fmt.Sprintf(format, args...))))
}

// aimed has the commands that some words suggest act on this command's workspace, since they are pasted into the
// same shell.
func (p *printer) aimed(words string) string {
	if p.workspaceFlag == "" {
		return words
	}
	suggested := regexp.MustCompile(
		`\bmam (attach|peek|explain|stop|resume|reset|status|create|up|init|job submit|conversation|task|` +
			`summary|web|clean)\b`)
	return suggested.ReplaceAllStringFunc(words, func(command string) string {
		return p.mam() + strings.TrimPrefix(command, "mam")
	})
}

func (p *printer) warn(format string, args ...any) { p.say("mam: warning: "+format, args...) }

// mam begins a suggested command that acts on the same workspace as this one.
func (p *printer) mam() string {
	if p.workspaceFlag == "" {
		return "mam"
	}
	return "mam --workspace " + p.workspaceFlag
}

// elsewhere returns the flag that a suggested command needs in order to act on another workspace than this command.
func (p *printer) elsewhere(workspace string) string {
	if workspace == p.workspace {
		return ""
	}
	return " --workspace " + text.Quote(workspace)
}
