// Command mam-plugin-example serves the adapter for the scripted example agent.
package main

import (
	"mam.local/mam/sdk"
	"mam.local/mam/sdk/example"
)

func main() { sdk.Serve(example.Adapter{}) }
