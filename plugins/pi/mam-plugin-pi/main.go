// Command mam-plugin-pi serves mam's adapter for pi.
package main

import (
	"mam.local/mam/plugins/pi"
	"mam.local/mam/sdk"
)

func main() { sdk.Serve(pi.Adapter) }
