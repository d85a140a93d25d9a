package sdk

import "slices"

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
// a placeholder: the user's config has to give the command. It knows nothing of
// the agent's files, so the host resumes on the word of its own records.
const NeedsCommand Capability = "needs_command"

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
	// Options are the user's settings for this agent, from their own config.
	Options map[string]string
}
