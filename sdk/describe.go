package sdk

import (
	"maps"
	"slices"
)

// Description is an adapter's account of itself.
type Description struct {
	// Name matches the binary's: mam-plugin-<Name>.
	Name string
	// Version is the adapter's own, not the agent's.
	Version      string
	Capabilities []Capability
	// Executable is the agent's command, a bare name. The host looks for it on
	// the caller's PATH and then beside the plugin, and runs nothing else.
	Executable string
	// Roots are the folders that the sandbox lets the adapter read.
	Roots []Root
	// Variables move the agent's data but appear in no root's template. Like
	// those that do, they are recorded at launch and restored on resume, so
	// they must never hold a secret.
	Variables []string
	// Markers are variables that the agent sets for its own children. mam keeps
	// them out of the panes and servers that it starts. A trailing * matches any ending.
	Markers []string
	// Options are what the user may set under the agent's "options:". They arrive in [Home.Options].
	Options []Option
	// TestedVersion is the newest version of the agent that the adapter was run with, such as "1.4.2".
	// If it is set, mam doctor runs the agent with --version, and notes a newer one.
	TestedVersion string
}

// Option is a setting of an adapter's own. Its value is shown and stored, so it must not be a secret.
type Option struct {
	// Name has lower-case letters, digits and underscores.
	Name string
	// Default is the value where the user has set none.
	Default string
	// Help is one line.
	Help string
}

// WithDefaults returns the user's options, and the default of each declared one that they lack.
func (d Description) WithDefaults(given map[string]string) map[string]string {
	options := make(map[string]string, len(d.Options)+len(given))
	for _, option := range d.Options {
		options[option.Name] = option.Default
	}
	maps.Copy(options, given)
	return options
}

// Can reports whether the adapter has a capability.
func (d Description) Can(c Capability) bool { return slices.Contains(d.Capabilities, c) }

// Capability names an optional call or trait. A host ignores those that it does not know.
type Capability string

// The optional calls.
const (
	CanList  Capability = "list"
	CanPurge Capability = "purge"
	CanUsage Capability = "usage"
)

// CanFullPermissions marks an adapter whose Launch knows [PermissionsFull].
const CanFullPermissions Capability = "full_permissions"

// NeedsCommand marks an adapter with no agent of its own, whose Executable is only
// a placeholder: the user's config has to give the command. It implies [NoRecords].
const NeedsCommand Capability = "needs_command"

// NoRecords marks an adapter that cannot see its agent's conversations, so the host resumes on the word of its own
// records. Launch still gives each conversation an id, which the agent need not be told.
const NoRecords Capability = "no_records"

// SeesRecords reports whether the adapter can tell if a conversation is stored.
func (d Description) SeesRecords() bool { return !d.Can(NoRecords) && !d.Can(NeedsCommand) }

// ReportsApart is for an agent whose permission rules name whole programs, and so cannot allow "mam report" without
// the rest of mam. Its [LaunchRequest.MamCommand] is [Reporter], where that lies beside mam.
const ReportsApart Capability = "reports_apart"

// Reporter is the program that can do nothing but report.
const Reporter = "mam-report"

// RootName is an adapter's own name for one of its roots.
type RootName string

// Root is a folder in which the agent keeps data, or one file to read. It need not exist.
type Root struct {
	Name RootName
	// Templates are tried in order, and the first whose variables are all set
	// and not empty wins: {"${AGENT_HOME}", "${HOME}/.agent"}. Besides the
	// caller's environment, ${UID} is the user's numeric id and ${SYSTEM_TEMP}
	// the system's temporary folder. With no winner the root is left out.
	Templates []string
	// Erasable lets purge steps name paths below this root. Leave it false for
	// a root that is declared only so that a linked subfolder stays readable.
	Erasable bool
}

// Home is where one installation of the agent keeps its data.
type Home struct {
	// Roots holds each resolved root as an absolute, physical path.
	Roots map[RootName]string
	// Vars holds the declared variables that were set, as recorded at launch.
	Vars map[string]string
	// Options are the user's settings for this agent, from their own config, and the defaults of the rest.
	Options map[string]string
}
