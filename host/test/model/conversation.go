package model

import (
	"encoding/json"
	"regexp"
	"strings"
)

// conversation is a request with its format taken off.
type conversation struct {
	tools []string
	// inputs holds what the tools take, where one name is several agents' and they differ.
	inputs map[string]schema
	events []event
}

// schema is as much of a tool's JSON schema as tells one agent's spelling from another's.
type schema struct{ Properties map[string]json.RawMessage }

func (c *conversation) offer(tool string, input schema) {
	if c.inputs == nil {
		c.inputs = map[string]schema{}
	}
	c.tools, c.inputs[tool] = append(c.tools, tool), input
}

// takes returns the first of some names that a tool has an input for, if it has any.
func (c conversation) takes(tool string, names ...string) string {
	for _, name := range names {
		if _, ok := c.inputs[tool].Properties[name]; ok {
			return name
		}
	}
	return ""
}

// side reports whether the request is no part of a turn, as one for a title or a summary is not.
func (c conversation) side() bool { return len(c.tools) == 0 }

type event struct {
	kind eventKind
	text string
}

type eventKind int

const (
	prompted eventKind = iota
	called
	returned
	answered
)

func (c *conversation) add(kind eventKind, text string) {
	c.events = append(c.events, event{kind, text})
}

func (c *conversation) addMessage(role string, blocks content) {
	for _, b := range blocks {
		switch role {
		case "user":
			c.addPrompt(b.Text)
		case "assistant":
			c.add(answered, b.Text)
		}
	}
}

// promptWrapper is what grok puts around a prompt, or copilot before it.
var promptWrapper = regexp.MustCompile(`</?user_query>|\A<current_datetime>.*</current_datetime>`)

// addPrompt leaves out what agents add in the user's name: context in tags, and Claude Code's word after a tool search.
func (c *conversation) addPrompt(text string) {
	text = strings.TrimSpace(promptWrapper.ReplaceAllString(text, ""))
	if text != "" && !strings.HasPrefix(text, "<") && text != "Tool loaded." {
		c.add(prompted, text)
	}
}

// execHeader precedes a command's output in codex.
var execHeader = regexp.MustCompile(`(?s)\A(?:Chunk ID|Script completed|Wall time|Exit code).*?\nOutput:\n`)

// Those of gemini, qwen, grok and copilot have these around it.
var (
	shellHeader = regexp.MustCompile(`(?s)\A(?:<untrusted_context[^\n]*\nOutput: |Command: .*?\nOutput: |exit: \d+\n)`)
	shellFooter = regexp.MustCompile(`(?s)\n(?:Process Group PGID: |Error: \(none\)|<shellId: ).*\z`)
)

// addResult takes off the wrappers that agents put around a tool's output.
func (c *conversation) addResult(blocks content) {
	var text string
	for _, b := range blocks {
		text += b.Text
	}
	text = execHeader.ReplaceAllString(text, "")
	var wrapped struct{ Output *string }
	if json.NewDecoder(strings.NewReader(text)).Decode(&wrapped) == nil && wrapped.Output != nil {
		text = *wrapped.Output
	}
	c.add(returned, shellFooter.ReplaceAllString(shellHeader.ReplaceAllString(text, ""), ""))
}
