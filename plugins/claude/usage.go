package claude

import (
	"bytes"
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

type tokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

// Usage implements [sdk.Adapter].
func (Adapter) Usage(ctx context.Context, home sdk.Home, id sdk.ConversationID) (sdk.Usage, error) {
	if !uuids.Valid(id) {
		return sdk.Usage{}, malformed(id)
	}
	c, err := configOf(home)
	if err != nil {
		return sdk.Usage{}, err
	}
	own, err := belowKeys(c.path(projects), id)
	if err != nil {
		return sdk.Usage{}, err
	}
	var usage sdk.Usage
	// Every block of a message repeats its usage, and the last has the final count.
	messages := map[string]tokens{}
	for _, path := range own {
		if transcriptID(path) != "" {
			usage.LastReply, err = tally(ctx, path, messages)
		} else {
			err = tallySubagents(ctx, filepath.Join(path, "subagents"), messages)
		}
		if err != nil {
			return sdk.Usage{}, err
		}
	}
	for _, t := range messages {
		usage.InputTokens += t.Input
		usage.OutputTokens += t.Output
		usage.CacheReadTokens += t.CacheRead
		usage.CacheWriteTokens += t.CacheWrite
	}
	return usage, ctx.Err()
}

func tallySubagents(ctx context.Context, folder string, messages map[string]tokens) error {
	names, err := record.Names(folder)
	for _, name := range names {
		if err == nil && strings.HasSuffix(name, transcriptSuffix) {
			_, err = tally(ctx, filepath.Join(folder, name), messages)
		}
	}
	return err
}

// tally adds a transcript's messages, and returns the model's last words.
func tally(ctx context.Context, path string, messages map[string]tokens) (reply string, err error) {
	err = record.Forward(path, func(line []byte) bool {
		var e struct {
			Type    string
			Message struct {
				ID      string
				Content text
				Usage   tokens
			}
		}
		if bytes.Contains(line, []byte(`"usage"`)) && json.Unmarshal(line, &e) == nil && e.Type == "assistant" {
			messages[e.Message.ID] = e.Message.Usage
			if e.Message.Content != "" {
				reply = string(e.Message.Content)
			}
		}
		return ctx.Err() == nil
	})
	return reply, err
}
