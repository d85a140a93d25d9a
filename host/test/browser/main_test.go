// Package browser tests `mam web` as its users see it: the real programs and the example agent, in real Chromium.
//
// With -shots DIR the tests save their pages there, at both widths and in both schemes.
package browser

import (
	"flag"
	"testing"

	"mam.local/mam/host/test/rig"
)

var shots = flag.String("shots", "", "save screenshots in this `folder`")

func TestMain(m *testing.M) {
	rig.Thrifty = true
	rig.Main(m)
}
