package example_test

import (
	"testing"

	"mam.local/mam/sdk/adaptertest"
)

func TestConformance(t *testing.T) {
	adaptertest.Run(t, "./mam-plugin-example", "testdata/conformance")
}
