package pi

import (
	"testing"

	"mam.local/mam/sdk/adaptertest"
	"mam.local/mam/sdk/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func TestConformance(t *testing.T) { adaptertest.Run(t, "./mam-plugin-pi", "testdata") }
