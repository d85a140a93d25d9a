package uuids_test

import (
	"fmt"

	"mam.local/mam/sdk/uuids"
)

func ExampleFromName() {
	id, ok := uuids.FromName("0B9F6C1E-52D7-4A3B-9C11-7E2F8A6D4C05.jsonl", ".jsonl")
	fmt.Println(ok, uuids.Same(id, "0b9f6c1e-52d7-4a3b-9c11-7e2f8a6d4c05"))
	_, ok = uuids.FromName("notes.jsonl", ".jsonl")
	fmt.Println(ok)
	// Output:
	// true true
	// false
}
