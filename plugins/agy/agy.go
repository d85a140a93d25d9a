// Package agy is mam's adapter for the Antigravity CLI. It owns all that mam
// knows about that agent: its flags, its screens, and the records in its home.
// It is built from published descriptions and has never met the real program,
// so it refuses whatever it does not recognise.
package agy

import (
	"context"

	"mam.local/mam/sdk"
)

const executable = "agy"

// Adapter implements [sdk.Adapter].
type Adapter struct{ sdk.Unsupported }

var _ sdk.Adapter = Adapter{}

// Describe implements [sdk.Adapter].
func (Adapter) Describe(context.Context) (sdk.Description, error) {
	return sdk.Description{
		Name:         "agy",
		Version:      "1.0.0",
		Capabilities: []sdk.Capability{sdk.CanList, sdk.CanPurge, sdk.CanUsage, sdk.CanFullPermissions},
		Executable:   executable,
		// No variable but HOME moves it. Its siblings belong to the desktop products.
		Roots: []sdk.Root{{Name: homeRoot, Templates: []string{"${HOME}/.gemini/antigravity-cli"}, Erasable: true}},
	}, nil
}
