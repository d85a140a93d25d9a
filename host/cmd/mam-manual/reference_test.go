package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheGeneratedReferenceIsCurrent(t *testing.T) {
	for name, want := range reference() {
		got, err := os.ReadFile(filepath.Join("../../../docs/reference", name))
		if err != nil {
			t.Fatal(err)
		}
		if string(got) != want {
			t.Errorf("docs/reference/%s is stale: run `make docs`", name)
		}
	}
}
