// Command mam-plugin-grok serves mam's adapter for Grok Build.
package main

import (
	"mam.local/mam/plugins/grok"
	"mam.local/mam/sdk"
)

func main() { sdk.Serve(grok.Adapter) }
