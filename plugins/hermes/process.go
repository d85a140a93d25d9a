package hermes

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/record"
)

func isHermes(p sdk.Process) bool {
	return holder.Runs(p, "hermes") || holder.Runs(p, "hermes_cli.main")
}

func isGateway(p sdk.Process) bool {
	i := slices.Index(p.Argv, "gateway")
	return i > 0 && i+1 < len(p.Argv) && p.Argv[i+1] == "run" && isHermes(p)
}

// startOf is the earliest moment at which a process can have started.
func startOf(p sdk.Process) seconds { return secondsOf(p.Started) - 2 }

// stamp is a JSON time in seconds. What is no plausible time decodes as zero,
// so that it cannot make a record look stale.
type stamp struct{ holder.Millis }

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (s *stamp) UnmarshalJSON(data []byte) error {
	n, _ := strconv.ParseFloat(string(data), 64) // A failure gives zero or infinity.
	return s.Millis.UnmarshalJSON(strconv.AppendFloat(nil, n*1000, 'f', 0, 64))
}

// leases is runtime/active_sessions.json, which 0.19.0 writes only under a limit
// on sessions. An entry keeps its id after /new, so it can hold but never name.
type leases struct {
	Entries []struct {
		PID     int
		Session sdk.ConversationID `json:"session_id"`
		Started stamp              `json:"process_start_time"`
	}
}

// breadcrumb is what later versions note about a terminal at each change of conversation.
type breadcrumb struct {
	Session sdk.ConversationID `json:"session_id"`
	Written stamp              `json:"ts"`
}

// breadcrumb returns that of a process's terminal, or none if an earlier process left it.
func (p profile) breadcrumb(process sdk.Process) (breadcrumb, error) {
	if process.Terminal == "" {
		return breadcrumb{}, nil
	}
	crumb, err := record.Read[breadcrumb](p.path("terminal-sessions",
		"tty"+strings.ReplaceAll(process.Terminal, "/", "-")))
	if record.Absent(err) || err == nil && (holder.Claim{Started: crumb.Written.Time()}).Stale(process) {
		return breadcrumb{}, nil
	}
	return crumb, err
}

// backgroundCommands returns the pids that Hermes has listed. Their shell may have given way to the command itself.
func backgroundCommands(profiles []profile) (pids []int) {
	for _, p := range profiles {
		listed, _ := record.Read[[]struct{ PID int }](p.path("processes.json")) // There is none until the first.
		for _, command := range listed {
			pids = append(pids, command.PID)
		}
	}
	return pids
}

// helpers are all the descendants but the model's commands: a shell below Hermes, or one in the background.
func helpers(processes []sdk.Process, background []int) []int {
	return holder.Helpers(processes, func(p, parent sdk.Process) bool {
		shell := len(p.Argv) > 0 && slices.Contains([]string{"bash", "sh", "zsh"}, filepath.Base(p.Argv[0]))
		return isHermes(parent) && (shell && !isHermes(p) || slices.Contains(background, p.PID))
	})
}
