package muxtest

import (
	"os"
	"path/filepath"
	"sync"

	"mam.local/mam/host/test/rig/programs"
)

// standIn builds the stand-in once. It is kept in memory, since no test knows that
// it is the last and may delete a shared file.
var standIn = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "standin")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := programs.Plain.Install(dir, "./host/test/rig/muxtest/herdr-standin"); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, "herdr-standin"))
})
