package model

import (
	"net/http"
	"strings"
)

type responsesRequest struct {
	Tools []responsesTool
	Input []struct {
		Type, Role      string
		Content, Output content
		Tools           []responsesTool
	}
	// Text.Format asks for JSON, which only the request for a title does.
	Text struct{ Format *struct{} }
}

// responsesTool is a tool, or a namespace of them.
type responsesTool struct {
	Name  string
	Tools []responsesTool
}

func toolNames(tools []responsesTool) (names []string) {
	for _, tool := range tools {
		names = append(append(names, tool.Name), toolNames(tool.Tools)...)
	}
	return names
}

func (r *responsesRequest) conversation() (c conversation) {
	if r.Text.Format != nil {
		return c
	}
	c.tools = toolNames(r.Tools)
	for _, item := range r.Input {
		c.tools = append(c.tools, toolNames(item.Tools)...)
		switch {
		case strings.HasSuffix(item.Type, "_call"):
			c.add(called, "")
		case strings.HasSuffix(item.Type, "_call_output"):
			c.addResult(item.Output)
		case item.Type == "agent_message":
			// A sub-agent's task comes from its parent.
			for _, block := range item.Content {
				c.addPrompt(block.Encrypted)
			}
		default:
			c.addMessage(item.Role, item.Content)
		}
	}
	return c
}

func (r *responsesRequest) answer(w http.ResponseWriter, re reply) {
	if r.Text.Format != nil {
		re.text = object{"title": re.text}.String()
	}
	var item object
	switch {
	case re.tool == "":
		item = object{
			"type": "message", "id": newID("msg_"), "role": "assistant",
			"content": []object{{"type": "output_text", "text": re.text}},
		}
	case re.input == nil:
		item = object{
			"type": "custom_tool_call", "id": newID("ctc_"), "call_id": newID("call_"), "name": re.tool,
			"input": re.text,
		}
	default:
		item = object{
			"type": "function_call", "id": newID("fc_"), "call_id": newID("call_"), "name": re.tool,
			"arguments": re.input.String(),
		}
		if namespace, name, dotted := strings.Cut(re.tool, "."); dotted {
			item["namespace"], item["name"] = namespace, name
		}
	}
	id := newID("resp_")
	stream(w,
		object{"type": "response.created", "response": object{"id": id}},
		object{"type": "response.output_item.done", "output_index": 0, "item": item},
		object{"type": "response.completed", "response": object{"id": id, "usage": object{
			"input_tokens": inputTokens, "input_tokens_details": object{"cached_tokens": cachedTokens},
			"output_tokens": outputTokens, "total_tokens": inputTokens + outputTokens,
		}}},
	)
}
