package example

import (
	"context"

	"mam.local/mam/sdk"
)

func blocked(number, question string) sdk.Observation {
	dialog := sdk.Dialog{ID: number, Text: question, Choices: []string{sdk.Allow, sdk.Deny}}
	return sdk.Observation{State: sdk.StateBlocked, Detail: question, Dialog: dialog}
}

// Answer implements [sdk.Answerer].
func (Adapter) Answer(_ context.Context, _ sdk.Home, req sdk.AnswerRequest) (sdk.AnswerPlan, error) {
	key := sdk.KeyEscape
	if req.Answer == sdk.Allow {
		key = sdk.KeyEnter
	}
	return sdk.AnswerPlan{Keys: []sdk.Stroke{{Key: key}}}, nil
}
