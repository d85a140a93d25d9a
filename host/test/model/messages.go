package model

import (
	"net/http"
	"slices"
)

type messagesRequest struct {
	Model    string
	Stream   bool
	Tools    []struct{ Name string }
	Messages []struct {
		Role    string
		Content content
	}
}

func (r *messagesRequest) conversation() (c conversation) {
	for _, tool := range r.Tools {
		c.tools = append(c.tools, tool.Name)
	}
	for _, m := range r.Messages {
		for _, b := range m.Content {
			switch {
			case b.Type == "tool_use":
				c.add(called, "")
			case b.Type == "tool_result":
				c.addResult(b.Content)
			case m.Role == "user":
				c.addPrompt(b.Text)
			case m.Role == "assistant" && !slices.ContainsFunc(m.Content, func(b block) bool {
				return b.Type == "tool_use"
			}):
				c.add(answered, b.Text)
			}
		}
	}
	return c
}

func (r *messagesRequest) answer(w http.ResponseWriter, re reply) {
	whole := object{"type": "text", "text": re.text}
	start, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": re.text}, "end_turn"
	if re.tool != "" {
		id := newID("toolu_")
		whole = object{"type": "tool_use", "id": id, "name": re.tool, "input": re.input}
		start = object{"type": "tool_use", "id": id, "name": re.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": re.input.String()}, "tool_use"
	}
	message := object{
		"id": newID("msg_"), "type": "message", "role": "assistant", "model": r.Model, "content": []object{},
		"usage": object{
			"input_tokens": inputTokens - cachedTokens, "cache_read_input_tokens": cachedTokens,
			"output_tokens": outputTokens,
		},
	}
	if !r.Stream {
		message["content"], message["stop_reason"] = []object{whole}, stop
		writeJSON(w, message)
		return
	}
	stream(w,
		object{"type": "message_start", "message": message},
		object{"type": "content_block_start", "index": 0, "content_block": start},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{
			"type": "message_delta", "delta": object{"stop_reason": stop},
			"usage": object{"output_tokens": outputTokens},
		},
		object{"type": "message_stop"},
	)
}
