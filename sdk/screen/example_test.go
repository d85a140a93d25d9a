package screen_test

import (
	"fmt"

	"mam.local/mam/sdk/screen"
)

// A dim placeholder is not something that the user typed.
func ExampleScreen_RuledBox() {
	const rule = "────────────────────────────────────────\n"
	for _, row := range []string{"> fix the parser\n", "> \x1b[2mType a message\x1b[0m\n"} {
		box, found := screen.Parse(rule + row + rule + "idle").RuledBox(">")
		fmt.Printf("%t %q %s\n", found, box.Typed(), box.Below.Words())
	}
	// Output:
	// true "fix the parser" idle
	// true "" idle
}

func ExampleScreen_Words() {
	fmt.Println(screen.Parse("  Do you \x1b[1mtrust\x1b[0m this\n  folder?\n").Words())
	// Output: Do you trust this folder?
}
