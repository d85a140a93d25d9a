package holder_test

import (
	"fmt"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
)

// The command that asks names the conversation too, but does not hold it.
func ExampleNewSearch() {
	use := holder.NewSearch(sdk.ConversationRequest{ID: "chat_00000001", Processes: []sdk.Process{
		{PID: 41, Argv: []string{"acme", "--resume", "chat_00000001"}},
		{PID: 42, Argv: []string{"mam", "conversation", "purge", "chat_00000001"}, Caller: true},
	}}, false).Use()
	fmt.Println(use.InUse, len(use.Holders), use.Holders[0].PID)
	// Output: yes 1 41
}

// A language server stays while the agent is idle. A build that the model started is work.
func ExampleHelpers() {
	fmt.Println(holder.Helpers([]sdk.Process{
		{PID: 41, Argv: []string{"acme"}},
		{PID: 42, Parent: 41, Argv: []string{"gopls"}},
		{PID: 43, Parent: 41, Argv: []string{"sh", "-c", "make"}},
		{PID: 44, Parent: 43, Argv: []string{"make"}},
	}, func(p, _ sdk.Process) bool { return p.Argv[0] == "sh" }))
	// Output: [42]
}
