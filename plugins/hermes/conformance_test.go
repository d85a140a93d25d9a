package hermes

import (
	"os"
	"testing"

	"mam.local/mam/sdk/adaptertest"
	"mam.local/mam/sdk/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

func TestConformance(t *testing.T) {
	adaptertest.Run(t, "./mam-plugin-hermes", "testdata/conformance")
}
