// Command mam-plugin-gemini serves mam's adapter for Gemini CLI.
package main

import (
	"mam.local/mam/plugins/gemini"
	"mam.local/mam/sdk"
)

func main() { sdk.Serve(gemini.Adapter) }
