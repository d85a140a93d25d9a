// Command mam-plugin-agy serves the adapter for the Antigravity CLI.
package main

import (
	"mam.local/mam/plugins/agy"
	"mam.local/mam/sdk"
)

func main() { sdk.Serve(agy.Adapter{}) }
