// Command mam-plugin-opencode serves mam's adapter for OpenCode.
package main

import (
	"mam.local/mam/plugins/opencode"
	"mam.local/mam/sdk"
)

func main() { sdk.Serve(opencode.Adapter{}) }
