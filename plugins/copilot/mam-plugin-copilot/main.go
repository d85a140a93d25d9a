// Command mam-plugin-copilot serves mam's adapter for GitHub Copilot CLI.
package main

import (
	"mam.local/mam/plugins/copilot"
	"mam.local/mam/sdk"
)

func main() { sdk.Serve(copilot.Adapter) }
