package keeper

import (
	"maps"
	"slices"
	"strings"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/spool"
	"mam.local/mam/host/internal/ground/proc"
)

// terminal are the variables that describe a terminal. An agent gets its own pane's, not its caller's.
var terminal = []string{
	"TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "STY", "WINDOW",
	"COLUMNS", "LINES",
	"HERDR_ENV", "HERDR_PANE_ID", "HERDR_TAB_ID", "HERDR_WORKSPACE_ID", "HERDR_TERMINAL_ID", "HERDR_BIN_PATH",
}

// ownMarkers are the variables by which mam tells a process where it runs.
var ownMarkers = []string{"MAM_SESSION", "MAM_JOB_ID", proc.MarkVariable, spool.Variable}

// forServer is all that a multiplexer's server gets. It outlives its starter and
// passes its environment to every pane, the user's own included, so it is given
// what a login has and none of a job's or an agent's variables or keys.
var forServer = []string{
	"HOME", "USER", "LOGNAME", "SHELL", "PATH", "LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "TERMINFO*", "COLORTERM",
	"TMPDIR", "XDG_*",
	"EDITOR", "VISUAL", "PAGER", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS",
	"SSH_AUTH_SOCK",
	"LD_LIBRARY_PATH", "TMUX_TMPDIR", "HERDR_CONFIG_PATH", "HERDR_SOCKET_PATH", "HERDR_SESSION",
}

// ServerEnviron returns the part of a caller's environment that a long-lived server may have.
func ServerEnviron(caller []string) []string { return only(caller, forServer) }

// AgentEnviron returns the caller's environment without mam's secrets and its or any agent's markers,
// and with some variables set.
func AgentEnviron(caller, markers []string, set map[string]string) []string {
	names := slices.Sorted(maps.Keys(set))
	environ := without(caller, slices.Concat(markers, ownMarkers, config.SecretVariables, names))
	for _, name := range names {
		environ = append(environ, name+"="+set[name])
	}
	return environ
}

// WithoutSecrets returns an environment without mam's own.
func WithoutSecrets(environ []string) []string { return without(environ, config.SecretVariables) }

func inPane(agent, pane []string, folder string) []string {
	fromPane := terminal
	if len(only(pane, []string{"HERDR_PANE_ID"})) > 0 {
		// A pane's id means something only on its own server.
		fromPane = append(slices.Clone(terminal), "HERDR_SOCKET_PATH")
	}
	return slices.Concat(without(without(agent, fromPane), []string{"PWD", "OLDPWD"}), only(pane, fromPane),
		[]string{"PWD=" + folder})
}

func only(environ, patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool { return !named(entry, patterns) })
}

func without(environ, patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool { return named(entry, patterns) })
}

func named(entry string, patterns []string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}
