package model

import (
	"fmt"
	"net/http"
	"time"
)

type chatRequest struct {
	Model  string
	Stream bool
	Tools  []struct {
		Function struct {
			Name       string
			Parameters schema
		}
	}
	Messages []struct {
		Role      string
		Content   content
		ToolCalls []struct{} `json:"tool_calls"`
	}
}

func (r *chatRequest) conversation() (c conversation) {
	for _, tool := range r.Tools {
		c.offer(tool.Function.Name, tool.Function.Parameters)
	}
	for _, m := range r.Messages {
		switch {
		case len(m.ToolCalls) > 0:
			c.add(called, "")
		case m.Role == "tool":
			c.addResult(m.Content)
		default:
			c.addMessage(m.Role, m.Content)
		}
	}
	return c
}

func (r *chatRequest) answer(w http.ResponseWriter, re reply) {
	message, finish := object{"role": "assistant", "content": re.text}, "stop"
	if re.tool != "" {
		call := object{"index": 0, "id": newID("call_"), "type": "function", "function": object{
			"name": re.tool, "arguments": re.input.String(),
		}}
		message, finish = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	id := newID("chatcmpl-")
	envelope := func(kind string, choice object) object {
		choice["index"] = 0
		o := object{
			"id": id, "object": kind, "created": time.Now().Unix(), "model": r.Model, "choices": []object{choice},
		}
		if choice["finish_reason"] != nil {
			o["usage"] = object{
				"prompt_tokens": inputTokens, "prompt_tokens_details": object{"cached_tokens": cachedTokens},
				"completion_tokens": outputTokens, "total_tokens": inputTokens + outputTokens,
			}
		}
		return o
	}
	if !r.Stream {
		writeJSON(w, envelope("chat.completion", object{"message": message, "finish_reason": finish}))
		return
	}
	stream(w,
		envelope("chat.completion.chunk", object{"delta": message}),
		envelope("chat.completion.chunk", object{"delta": object{}, "finish_reason": finish}),
	)
	fmt.Fprint(w, "data: [DONE]\n\n")
}
