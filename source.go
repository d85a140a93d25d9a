// Package mam carries the SDK's source inside the mam program, so that a new
// adapter project can build against it without a checkout. It lies at the top of
// the module because a package can embed only what is below it.
package mam

import "embed"

// Source holds go.mod, go.sum, the protocol and the SDK without its tests. A pattern
// cannot exclude names, so these spell out the endings that differ from _test.go.
//
//go:embed go.mod go.sum sdk/proto/adapter.proto docs/reference/protocol.md
//go:embed sdk/*[^t].go sdk/*/*[^t].go sdk/*/*/*[^t].go
//go:embed sdk/*/*[^s]t.go sdk/*/*/*[^s]t.go sdk/*/*[^_]test.go
var Source embed.FS
