package model

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"mam.local/mam/sdk/example/script"
)

// This model's own directives: the example agent has no tools.
const (
	callTool  script.Verb = "@tool"
	callOwn   script.Verb = "@call"
	writeFile script.Verb = "@write"
)

// toolSearch is how Claude Code loads a deferred tool.
const toolSearch = "ToolSearch"

func directivesOf(brief script.Brief) (directives []script.Directive) {
	for line := range strings.Lines(brief.Task) {
		word, text, _ := strings.Cut(line, " ")
		switch verb := script.Verb(word); verb {
		case callTool, callOwn, writeFile:
			directives = append(directives, script.Directive{Verb: verb, Text: strings.TrimSpace(text)})
		default:
			directives = append(directives, script.Brief{Task: line}.Directives()...)
		}
	}
	return directives
}

// lastJobID allows for JSON that an agent has put inside a JSON string.
var lastJobID = regexp.MustCompile(`(?s).*"job_id\\?": ?\\?"([0-9a-f]+)`)

func toolStep(call, seen string) step {
	if found := lastJobID.FindStringSubmatch(seen); found != nil {
		call = strings.ReplaceAll(call, "$JOB", found[1])
	}
	name, input, _ := strings.Cut(call, " ")
	return step{tool: name, input: input}
}

func mcpCall(offers func(string) bool, name, arguments string) reply {
	var input object
	if err := json.Unmarshal([]byte(arguments), &input); err != nil {
		return reply{text: fmt.Sprintf("The input of the tool %s is no JSON object: %v", name, err)}
	}
	for _, tool := range []string{"mcp__mam__" + name, "mam_" + name} {
		if offers(tool) {
			return reply{tool: tool, input: input}
		}
	}
	if offers("exec") {
		// By default codex answers after ten seconds, while the call still runs.
		return reply{
			tool: "exec",
			text: fmt.Sprintf("// @exec: {\"yield_time_ms\": 60000}\ntext(await tools.mcp__mam__%s(%s))", name, input),
		}
	}
	return reply{text: "I am not offered mam's tool " + name + "."}
}
