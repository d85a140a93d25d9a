package adapter

import (
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/client"
)

// Target names one installation of an agent, as a session records it.
type Target struct {
	Plugin string
	// Vars are as [Vars] returns them, and Options are the user's settings for the agent.
	Vars, Options map[string]string
}

// Key is equal for equal targets, whose panes can be judged in one call.
func (t Target) Key() string { return fmt.Sprintf("%q %q %q", t.Plugin, t.Vars, t.Options) }

// Vars returns the values, now, of the variables that move the agent's data and
// are set. A relative path is resolved against folder, where the agent starts.
func Vars(d sdk.Description, environ []string, folder string) map[string]string {
	return client.Vars(d, environ, folder)
}

// Restore returns environ with those variables as they were recorded, and unset if they were not.
func Restore(d sdk.Description, environ []string, vars map[string]string) []string {
	names := client.Variables(d)
	restored := slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
	for _, name := range names {
		if value, recorded := vars[name]; recorded {
			restored = append(restored, name+"="+value)
		}
	}
	return restored
}
