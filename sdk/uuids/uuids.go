// Package uuids handles the conversation ids of agents that use UUIDs. Every
// letter case of one names the same conversation, on disk too.
package uuids

import (
	"strings"

	"github.com/google/uuid"

	"mam.local/mam/sdk"
)

// New returns a random id in lower case.
func New() sdk.ConversationID { return sdk.ConversationID(uuid.NewString()) }

// Valid reports whether id is a whole UUID in its usual form, with four dashes.
func Valid(id sdk.ConversationID) bool {
	return len(id) == len("01234567-0123-0123-0123-0123456789ab") && uuid.Validate(string(id)) == nil
}

// Same reports whether two ids name one conversation.
func Same(a, b sdk.ConversationID) bool {
	// Unicode folds some longer letters to ASCII ones.
	return len(a) == len(b) && strings.EqualFold(string(a), string(b))
}

// FromName returns the id in a file name that is an id and then suffix.
func FromName(name, suffix string) (sdk.ConversationID, bool) {
	stem, ok := strings.CutSuffix(name, suffix)
	return sdk.ConversationID(stem), ok && Valid(sdk.ConversationID(stem))
}
