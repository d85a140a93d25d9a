// Command mam-plugin-claude serves mam's adapter for Claude Code.
package main

import (
	"mam.local/mam/plugins/claude"
	"mam.local/mam/sdk"
)

func main() { sdk.Serve(claude.Adapter{}) }
