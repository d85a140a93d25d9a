package model

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
)

// Every reply costs the same, so that a test can check an agent's totals.
const (
	inputTokens  = 111
	cachedTokens = 33
	outputTokens = 44
)

// object is JSON on its way out.
type object map[string]any

func (o object) String() string {
	data, err := json.Marshal(o)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func writeJSON(w http.ResponseWriter, o object) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, o)
}

// stream writes server-sent events. Those with a type are named after it.
func stream(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

func newID(prefix string) string { return prefix + rand.Text() }

// content is a message's content, which every format gives as a string or as blocks.
type content []block

type block struct {
	Type, Text string
	Content    content
	Encrypted  string `json:"encrypted_content"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	case '[':
		return json.Unmarshal(data, (*[]block)(c))
	}
	return nil
}
