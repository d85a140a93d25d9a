package model

import (
	"encoding/json"
	"net/http"
)

type geminiRequest struct {
	// stream is asked for in the URL.
	stream bool
	Tools  []struct {
		FunctionDeclarations []struct {
			Name       string
			Parameters schema `json:"parametersJsonSchema"`
		}
	}
	Contents []struct {
		Role  string
		Parts []struct {
			Text             string
			FunctionCall     *struct{}
			FunctionResponse *struct{ Response json.RawMessage }
		}
	}
}

func (r *geminiRequest) conversation() (c conversation) {
	for _, group := range r.Tools {
		for _, tool := range group.FunctionDeclarations {
			c.offer(tool.Name, tool.Parameters)
		}
	}
	for _, m := range r.Contents {
		for _, part := range m.Parts {
			switch {
			case part.FunctionCall != nil:
				c.add(called, "")
			case part.FunctionResponse != nil:
				c.addResult(content{{Text: string(part.FunctionResponse.Response)}})
			case m.Role == "user":
				c.addPrompt(part.Text)
			default:
				c.add(answered, part.Text)
			}
		}
	}
	return c
}

func (r *geminiRequest) answer(w http.ResponseWriter, re reply) {
	part := object{"text": re.text}
	if re.tool != "" {
		part = object{"functionCall": object{"name": re.tool, "args": re.input}}
	}
	response := object{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": inputTokens, "cachedContentTokenCount": cachedTokens,
			"candidatesTokenCount": outputTokens, "totalTokenCount": inputTokens + outputTokens,
		},
	}
	if r.stream {
		stream(w, response)
		return
	}
	writeJSON(w, response)
}
