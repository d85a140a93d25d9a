package example

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/example/store"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// artifacts are all that a home holds of one conversation.
type artifacts struct {
	// spellings are the letter cases in which the id has a transcript.
	spellings []sdk.ConversationID
	records   []store.Process
}

func artifactsOf(home sdk.Home, id sdk.ConversationID) (artifacts, error) {
	ids, err := stored(home)
	if err != nil {
		return artifacts{}, err
	}
	found := artifacts{
		spellings: slices.DeleteFunc(ids, func(other sdk.ConversationID) bool { return !uuids.Same(id, other) }),
	}
	slices.Sort(found.spellings)
	folder := filepath.Join(home.Roots[homeRoot], store.Processes)
	names, err := record.Names(folder)
	slices.Sort(names)
	for _, name := range names {
		process, err := record.Read[store.Process](filepath.Join(folder, name))
		if err == nil && name == holder.RecordName(process.PID) && uuids.Same(id, process.Conversation) {
			found.records = append(found.records, process)
		}
	}
	return found, err
}

func stored(home sdk.Home) ([]sdk.ConversationID, error) {
	names, err := record.Names(filepath.Join(home.Roots[homeRoot], store.Conversations))
	var ids []sdk.ConversationID
	for _, name := range names {
		if id, ok := uuids.FromName(name, ".jsonl"); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

func transcript(home sdk.Home, id sdk.ConversationID) string {
	return filepath.Join(home.Roots[homeRoot], store.Transcript(id))
}

// entries skips what it cannot decode, such as a line that is half written.
func entries(home sdk.Home, id sdk.ConversationID, visit func(store.Entry) bool) error {
	return record.Forward(transcript(home, id), func(line []byte) bool {
		var entry store.Entry
		return json.Unmarshal(line, &entry) != nil || visit(entry)
	})
}

func firstEntry(home sdk.Home, id sdk.ConversationID) (store.Entry, error) {
	var first store.Entry
	err := entries(home, id, func(entry store.Entry) bool { first = entry; return false })
	return first, err
}
