package registry

import (
	"fmt"
	"os"
	"path/filepath"

	"mam.local/mam/host/internal/ground/bell"
)

// fifos are the bells of a state folder.
type fifos struct{ state string }

func (f fifos) dir(b Bell) string { return filepath.Join(f.state, "bells", string(b)) }

func (f fifos) Ring(b Bell) { bell.Ring(f.dir(b)) }

func (f fifos) Listen(b Bell) (Listener, error) {
	var l *bell.Listener
	err := os.MkdirAll(f.dir(b), 0o700)
	if err == nil {
		l, err = bell.Listen(f.dir(b))
	}
	if err != nil {
		return Listener{}, fmt.Errorf("listen for changes in %s: %w", f.state, err)
	}
	return Listener{C: l.C, Close: l.Close}, nil
}
