// Command mam-plugin-hermes serves mam's adapter for Hermes Agent.
package main

import (
	"mam.local/mam/plugins/hermes"
	"mam.local/mam/sdk"
)

func main() { sdk.Serve(hermes.Adapter{}) }
