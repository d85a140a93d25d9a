package uuids_test

import (
	"strings"
	"testing"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/uuids"
)

func TestOnlyAWholeUUIDIsValidInAnyCase(t *testing.T) {
	id := uuids.New()
	upper := sdk.ConversationID(strings.ToUpper(string(id)))
	if !uuids.Valid(id) || !uuids.Valid(upper) || !uuids.Same(id, upper) || uuids.Same(id, uuids.New()) {
		t.Errorf("%s and %s are not one conversation", id, upper)
	}
	bare := sdk.ConversationID(strings.ReplaceAll(string(id), "-", ""))
	for _, bad := range []sdk.ConversationID{
		"", "..", "memory", "*", id[:8], id[:35] + "*", id + "\n", "{" + id + "}", "urn:uuid:" + id, bare,
	} {
		if uuids.Valid(bad) {
			t.Errorf("%q is valid", bad)
		}
	}
}
