package adapter

import (
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/client"
)

// Claim is one thing that a plugin asks the user to allow.
type Claim struct {
	Kind ClaimKind `json:"kind"`
	What string    `json:"what"`
}

// ClaimKind is what a plugin does with the thing that it claims.
type ClaimKind string

// The kinds of claim. A folder is claimed as a template, whatever it resolves to today.
const (
	Launches ClaimKind = "launches"
	// Brings is an agent's program that is installed with the plugin.
	Brings ClaimKind = "brings"
	Reads  ClaimKind = "reads"
	Erases ClaimKind = "erases"
	// Sees is a variable whose value the plugin is given.
	Sees ClaimKind = "sees"
)

// Claims lists what a description asks for.
func Claims(d sdk.Description) []Claim {
	claims := []Claim{{Launches, d.Executable}}
	add := func(kind ClaimKind, things []string) {
		for _, what := range things {
			if claim := (Claim{kind, what}); !slices.Contains(claims, claim) {
				claims = append(claims, claim)
			}
		}
	}
	for _, root := range d.Roots {
		add(Reads, root.Templates)
	}
	for _, root := range d.Roots {
		if root.Erasable {
			add(Erases, root.Templates)
		}
	}
	add(Sees, client.Variables(d))
	return claims
}

// Beyond returns the claims that are not among the allowed ones.
func Beyond(claims, allowed []Claim) []Claim {
	return slices.DeleteFunc(append([]Claim{}, claims...), func(c Claim) bool { return slices.Contains(allowed, c) })
}
