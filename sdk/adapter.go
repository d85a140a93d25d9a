package sdk

import (
	"context"
	"errors"
)

// Adapter is all that mam knows about one agent. Calls may run concurrently,
// and the process may be replaced between any two of them.
type Adapter interface {
	// Describe names the adapter and what it needs. It runs with no roots, and
	// its answer is cached for as long as the binary is unchanged.
	Describe(ctx context.Context) (Description, error)
	// Launch says how to start a new conversation or reopen an old one.
	Launch(ctx context.Context, home Home, req LaunchRequest) (LaunchPlan, error)
	// Observe judges each pane, and answers in the same order.
	Observe(ctx context.Context, home Home, panes []Pane) ([]Observation, error)
	// Discover names the conversation that each pane holds now, in the same order.
	Discover(ctx context.Context, home Home, panes []Pane) ([]Discovery, error)
	// List returns the conversations of a folder, without sub-agents. It needs [CanList].
	List(ctx context.Context, home Home, folder string) ([]Conversation, error)
	// Verify says what is stored under an id. A malformed id is an answer, not an error.
	Verify(ctx context.Context, home Home, req VerifyRequest) (Verification, error)
	// InUse says whether a live process holds a conversation.
	InUse(ctx context.Context, home Home, req ConversationRequest) (Use, error)
	// Purge plans the erasure of one conversation. Asked again afterwards, it
	// names what is left. It needs [CanPurge].
	Purge(ctx context.Context, home Home, req ConversationRequest) (PurgePlan, error)
	// Usage returns a conversation's tokens and last reply. It needs [CanUsage].
	Usage(ctx context.Context, home Home, id ConversationID) (Usage, error)
}

// ErrUnsupported is the answer to an optional call that an adapter does not offer.
var ErrUnsupported = errors.New("not supported by this adapter")

// Unsupported answers every optional call with [ErrUnsupported]. Embed it, so
// that an adapter keeps compiling when the contract gains a call.
type Unsupported struct{}

// List implements [Adapter].
func (Unsupported) List(context.Context, Home, string) ([]Conversation, error) {
	return nil, ErrUnsupported
}

// Purge implements [Adapter].
func (Unsupported) Purge(context.Context, Home, ConversationRequest) (PurgePlan, error) {
	return PurgePlan{}, ErrUnsupported
}

// Usage implements [Adapter].
func (Unsupported) Usage(context.Context, Home, ConversationID) (Usage, error) {
	return Usage{}, ErrUnsupported
}
