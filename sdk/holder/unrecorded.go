package holder

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/folders"
)

// Unrecorded is for an agent that keeps no record of who holds a conversation.
// It doubts each of that agent's processes in the conversation's folder, unless
// mam has proven which conversation that process, or one above it, holds. Another
// id on a command line is no proof, since the user may have switched since. An
// empty folder, the conversation's or a process's, rules nothing out.
func (s *Search) Unrecorded(folder string, isAgent func(sdk.Process) bool) {
	parents := make(map[int]int, len(s.req.Processes))
	for _, p := range s.req.Processes {
		parents[p.PID] = p.Parent
	}
	for _, p := range s.req.Processes {
		switch {
		case !isAgent(p), s.proven(p.PID, parents):
		case p.Folder == "":
			s.Doubt(p.PID, "it runs the agent, and neither its folder nor its conversation is known")
		case folder == "":
			s.Doubt(p.PID, "it runs the agent on an unknown conversation, and this one's folder is not recorded")
		case folders.Compare(p.Folder, folder) != sdk.No:
			s.Doubt(p.PID, "it runs the agent in the conversation's folder, and is not proven to hold another")
		}
	}
}

func (s *Search) proven(pid int, parents map[int]int) bool {
	// The count ends the walk should reused pids form a circle.
	for n := 0; pid != 0 && n < len(parents); n++ {
		if s.req.Held[pid] != "" {
			return true
		}
		pid = parents[pid]
	}
	return false
}

var interpreter = regexp.MustCompile(`^(?i:node|nodejs|bun|python[0-9.]*|sh|bash|dash|zsh)$`)

// Runs reports whether a process is the program of that name: by its first
// argument, or by the script or module that follows an interpreter.
func Runs(p sdk.Process, executable string) bool {
	if len(p.Argv) == 0 {
		return false
	}
	program := filepath.Base(p.Argv[0])
	if args := p.Argv[1:]; interpreter.MatchString(program) {
		// What follows -c is code. If that starts the program, it is a process of its own.
		if i := slices.IndexFunc(args, func(arg string) bool {
			return arg == "-c" || !strings.HasPrefix(arg, "-")
		}); i >= 0 {
			program = filepath.Base(args[i])
		}
	}
	// Packages ship a program as name.js or, on every system, as name.exe.
	return slices.Contains([]string{executable, executable + ".exe", executable + ".js", executable + ".py"}, program)
}
