// Command mam-plugin-generic serves mam's adapter for an agent that the user's config describes.
package main

import (
	"mam.local/mam/plugins/generic"
	"mam.local/mam/sdk"
)

func main() { sdk.Serve(generic.New()) }
