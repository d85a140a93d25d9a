package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// reply is a final text, or a call of a tool: with an input, or else free-form with the text.
type reply struct {
	tool  string
	input object
	text  string
}

// using spells a step in the tools that the agent offers.
func (s step) using(c conversation) reply {
	offers := func(tool string) bool { return slices.Contains(c.tools, tool) }
	switch {
	case s.read != "" && offers("Read"):
		return reply{tool: "Read", input: object{"file_path": s.read}}
	case s.read != "":
		return read(c, offers, s.read)
	case s.write != "":
		return write(c, offers, s.write, s.text)
	case s.load != "":
		return reply{tool: toolSearch, input: object{"query": "select:" + s.load}}
	case s.own:
		return ownCall(offers, s.tool, s.input)
	case s.tool != "":
		return mcpCall(offers, s.tool, s.input)
	case s.run != "":
		return shell(offers, s.run)
	}
	return reply{text: s.text}
}

// read uses cat where the agent's own tool wraps a file in more than line numbers.
func read(c conversation, offers func(string) bool, path string) reply {
	for tool, inputs := range map[string][]string{
		"read_file": {"file_path", "target_file"}, "view": {"path"}, "read": {"path"},
	} {
		if input := c.takes(tool, inputs...); input != "" {
			return reply{tool: tool, input: object{input: path}}
		}
	}
	return shell(offers, shellquote.Join("cat", path))
}

// ownCall calls a tool whether it is offered or not, as a model may.
func ownCall(offers func(string) bool, name, arguments string) reply {
	input := object{}
	if err := json.Unmarshal([]byte(arguments), &input); err != nil {
		return reply{text: fmt.Sprintf("The input of the tool %s is no JSON object: %v", name, err)}
	}
	if name == "exec_command" && offers("exec") {
		return reply{tool: "exec", text: fmt.Sprintf("text(await tools.exec_command(%s))", input)}
	}
	return reply{tool: name, input: input}
}

func shell(offers func(string) bool, command string) reply {
	described := object{"command": command, "description": "Scripted step"}
	// By default codex answers after ten seconds, while the command still runs.
	patient := object{"cmd": command, "yield_time_ms": 30000}
	switch {
	case offers("Bash"):
		return reply{tool: "Bash", input: described}
	case offers("bash"):
		return reply{tool: "bash", input: described}
	case offers("run_shell_command"):
		return reply{tool: "run_shell_command", input: described}
	case offers("run_terminal_command"):
		return reply{tool: "run_terminal_command", input: described}
	case offers("terminal"):
		return reply{tool: "terminal", input: object{"command": command}}
	case offers("exec_command"):
		return reply{tool: "exec_command", input: patient}
	case offers("exec"):
		return reply{tool: "exec", text: fmt.Sprintf("text(await tools.exec_command(%s))", patient)}
	}
	return reply{text: "I have no shell tool that I know."}
}

func write(c conversation, offers func(string) bool, path, text string) reply {
	patch := "*** Begin Patch\n*** Add File: " + path + "\n+" +
		strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n+") + "\n*** End Patch\n"
	switch {
	case offers("Write"):
		return reply{tool: "Write", input: object{"file_path": path, "content": text}}
	case offers("write"):
		input := cmp.Or(c.takes("write", "path", "file_path"), "filePath")
		return reply{tool: "write", input: object{input: path, "content": text}}
	case offers("write_file"):
		input := cmp.Or(c.takes("write_file", "file_path"), "path")
		return reply{tool: "write_file", input: object{input: path, "content": text}}
	case offers("create"):
		return reply{tool: "create", input: object{"path": path, "file_text": text}}
	case offers("apply_patch"):
		return reply{tool: "apply_patch", text: patch}
	case offers("exec"):
		return reply{tool: "exec", text: fmt.Sprintf("text(await tools.apply_patch(%s.patch))", object{"patch": patch})}
	}
	return shell(offers, "apply_patch <<'PATCH'\n"+patch+"PATCH")
}
