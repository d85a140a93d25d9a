// Command mam-plugin-codex serves mam's adapter for the Codex CLI.
package main

import (
	"mam.local/mam/plugins/codex"
	"mam.local/mam/sdk"
)

func main() { sdk.Serve(codex.Adapter{}) }
