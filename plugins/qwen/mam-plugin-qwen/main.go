// Command mam-plugin-qwen serves mam's adapter for Qwen Code.
package main

import (
	"mam.local/mam/plugins/qwen"
	"mam.local/mam/sdk"
)

func main() { sdk.Serve(qwen.Adapter) }
