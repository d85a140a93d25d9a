package sdk_test

import (
	"context"
	"errors"
	"fmt"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/example"
)

// This is the whole of a plugin's main.
func ExampleServe() {
	sdk.Serve(example.Adapter{})
}

// An adapter is a plain value, so its tests need neither mam nor the agent.
func ExampleAdapter() {
	var adapter sdk.Adapter = example.Adapter{}
	plan, err := adapter.Launch(context.Background(), sdk.Home{}, sdk.LaunchRequest{
		Resume: true, Conversation: "0b9f6c1e-52d7-4a3b-9c11-7e2f8a6d4c05", Model: "small",
	})
	fmt.Println(plan.Args, err)
	// Output: [--resume 0b9f6c1e-52d7-4a3b-9c11-7e2f8a6d4c05 --model small] <nil>
}

func ExampleUnsupported() {
	type adapter struct{ sdk.Unsupported }
	_, err := adapter{}.Purge(context.Background(), sdk.Home{}, sdk.ConversationRequest{})
	fmt.Println(errors.Is(err, sdk.ErrUnsupported))
	// Output: true
}
