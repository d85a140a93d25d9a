package hermes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

// Launch implements [sdk.Adapter]. Hermes chooses the id, and takes MCP servers
// from its config file only. It asks about dangerous commands alone, so a job needs no rule.
func (Adapter) Launch(ctx context.Context, home sdk.Home, req sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	profiles, err := profilesOf(home)
	if err != nil {
		return sdk.LaunchPlan{}, err
	}
	args, own := []string{"--cli"}, req.Args
	if len(own) > 0 && own[0] == "chat" {
		args, own = []string{"chat", "--cli"}, own[1:]
	}
	if err := checkArgs(own); err != nil {
		return sdk.LaunchPlan{}, err
	}
	switch req.Permissions {
	case sdk.PermissionsAuto, sdk.PermissionsFull:
		args = append(args, "--yolo")
	case sdk.PermissionsAsk, "":
	default:
		return sdk.LaunchPlan{}, fmt.Errorf("unknown permission level %q: use ask, auto or full", req.Permissions)
	}
	if req.Model != "" {
		args = append(args, "--model="+req.Model)
	}
	named := flagValue(own, "-p", "--profile")
	if named != "" {
		profiles = slices.DeleteFunc(profiles, func(p profile) bool { return p.name != named })
		if len(profiles) == 0 {
			return sdk.LaunchPlan{}, fmt.Errorf("there is no profile %q below %s: create it, "+
				"or set HERMES_HOME to the folder that holds the profiles", named, home.Roots[homeRoot])
		}
	}

	used := stored{profile: active(profiles)}
	if req.Resume {
		used, err = resumable(ctx, profiles, req.Conversation)
		if err != nil {
			return sdk.LaunchPlan{}, err
		}
		if named == "" {
			args = append(used.flags(), args...)
		}
		args = append(args, "--resume="+string(used.row.id))
		if !used.gateway && used.row.folder != "" && used.row.folder != req.Folder {
			args = append(args, "--no-restore-cwd") // It would leave the folder that holds its briefs.
		}
	} else if err := used.read(ctx, func(s store) error { used.gateway = s.gateway; return nil }); err != nil {
		return sdk.LaunchPlan{}, err
	}
	return sdk.LaunchPlan{Args: append(args, own...), Conversation: used.row.id, Keys: keys(used.gateway)}, nil
}

func keys(gateway bool) sdk.Keys {
	// Ctrl-C quits at an empty prompt, and when it is repeated within two seconds.
	// Escape does nothing, and fills that time for as long as the turn goes on.
	wait := sdk.Stroke{Key: sdk.KeyEscape, Pause: time.Second}
	interrupt := []sdk.Stroke{{Key: sdk.KeyCtrlC, Pause: time.Second}, wait, wait, wait}
	if gateway {
		interrupt = []sdk.Stroke{{Line: "/stop"}}
	}
	return sdk.Keys{Interrupt: interrupt, Clear: []sdk.Stroke{{Key: sdk.KeyCtrlU}}, Exit: []sdk.Stroke{{Line: "/quit"}}}
}

// active returns the profile that Hermes would choose of these.
func active(profiles []profile) profile {
	var name string
	// Hermes too passes over a file that it cannot read.
	_ = record.Forward(profiles[0].path("active_profile"), func(line []byte) bool {
		name = strings.TrimSpace(string(line))
		return name == ""
	})
	return profiles[max(0, slices.IndexFunc(profiles, func(p profile) bool { return p.name == name }))]
}

// resumable checks what Hermes does not: on an unknown id it shows a prompt, and drops all that is typed.
func resumable(ctx context.Context, profiles []profile, id sdk.ConversationID) (stored, error) {
	if !wellFormed(id) {
		return stored{}, malformed(id)
	}
	found, err := locate(ctx, profiles, id)
	if len(found) == 0 {
		missing := fmt.Errorf("conversation %s is in no profile of Hermes's: create a new session", id)
		return stored{}, cmp.Or(err, missing)
	}
	preferred := active(profiles)
	return found[max(0, slices.IndexFunc(found, func(s stored) bool { return s.profile == preferred }))], nil
}

// flagValue returns the first value of a flag, or nothing.
func flagValue(args []string, short, long string) string {
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, long+"="); ok {
			return value
		}
		if (arg == short || arg == long) && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

var refusals = []struct {
	flags  []string
	reason string
}{
	{[]string{
		"-r", "--resume", "-c", "--continue", "--create-if-missing",
	}, "would change the conversation: leave it out, and reopen a session with mam resume"},
	{[]string{
		"-z", "--oneshot", "-q", "--query", "--query-file", "--tui",
	}, "would leave mam no prompt that it knows to type at: leave it out"},
	{
		[]string{"-w", "--worktree", "--in"},
		"would move Hermes away from the folder that holds its briefs: leave it out, " +
			"and start the session in that folder",
	},
}

func checkArgs(args []string) error {
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		return errors.New("only the subcommand chat opens a prompt: give Hermes flags alone, or chat and then flags")
	}
	for _, arg := range args {
		given, _, _ := strings.Cut(arg, "=")
		// A long flag may be cut short, and a short one have its value attached.
		matches := func(flag string) bool {
			return len(flag) == 2 && strings.HasPrefix(given, flag) || len(given) > 2 && strings.HasPrefix(flag, given)
		}
		for _, refusal := range refusals {
			if slices.ContainsFunc(refusal.flags, matches) {
				return fmt.Errorf("%s %s", given, refusal.reason)
			}
		}
	}
	return nil
}
