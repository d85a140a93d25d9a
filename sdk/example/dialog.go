package example

import (
	"context"
	"encoding/json"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/example/store"
)

func blocked(number, question string) sdk.Observation {
	dialog := sdk.Dialog{ID: number, Text: question, Choices: []string{sdk.Allow, sdk.Deny}}
	return sdk.Observation{State: sdk.StateBlocked, Detail: question, Dialog: dialog}
}

// withSignals adds what the hooks know to what the screen shows.
func withSignals(seen sdk.Observation, pane sdk.Pane) sdk.Observation {
	for _, signal := range pane.Signals {
		var event store.Event
		if json.Unmarshal(signal.Payload, &event) != nil {
			continue
		}
		if event.Kind == store.Prompt && len(pane.Pointers) > 0 && strings.HasPrefix(event.Text, pane.Pointers[0]) {
			seen.Received = signal.At
		}
		hidden := event.Hidden && signal.Waiting && seen.State == sdk.StateWorking
		if event.Dialog == "" || !hidden && event.Dialog != seen.Dialog.ID {
			continue
		}
		// The screen has wrapped the question, and the payload has it exactly.
		asked := blocked(event.Dialog, event.Text)
		seen.State, seen.Detail, seen.Dialog = asked.State, asked.Detail, asked.Dialog
		if signal.Waiting {
			seen.Dialog.Hook, seen.Dialog.Hidden = signal.ID, hidden
		}
	}
	return seen
}

// Answer implements [sdk.Answerer].
func (Adapter) Answer(_ context.Context, home sdk.Home, req sdk.AnswerRequest) (sdk.AnswerPlan, error) {
	if observe(home.Roots[homeRoot], req.Pane).Dialog.Hook != 0 {
		return sdk.AnswerPlan{Reply: []byte(req.Answer)}, nil
	}
	key := sdk.KeyEscape
	if req.Answer == sdk.Allow {
		key = sdk.KeyEnter
	}
	return sdk.AnswerPlan{Keys: []sdk.Stroke{{Key: key}}}, nil
}
