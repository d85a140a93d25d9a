package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/input"
	"mam.local/mam/sdk"
)

// durationFlag takes seconds or a Go duration. It stays zero unless it is given.
type durationFlag time.Duration

func (d *durationFlag) Type() string { return "D" }

func (d *durationFlag) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (d *durationFlag) Set(s string) error {
	parsed, err := config.ParseDuration(s)
	*d = durationFlag(parsed)
	return err
}

type permissionsFlag sdk.Permissions

var permissionLevels = []string{string(sdk.PermissionsAsk), string(sdk.PermissionsAuto), string(sdk.PermissionsFull)}

const permissionsHelp = "auto edits and runs commands without asking; full also drops the agent's own guards, " +
	"for a container or a VM"

func (p *permissionsFlag) Type() string   { return strings.Join(permissionLevels, "|") }
func (p *permissionsFlag) String() string { return string(*p) }

func (p *permissionsFlag) Set(s string) error {
	level := strings.ToLower(s)
	if !slices.Contains(permissionLevels, level) {
		return errors.New("use ask, auto or full")
	}
	*p = permissionsFlag(level)
	return nil
}

// sessionFlags describe a session to create.
type sessionFlags struct {
	request launch.Request
	roles   []string
	cmd     *cobra.Command
	// anyAgent makes --agent optional.
	anyAgent bool
}

func (f *sessionFlags) add(cmd *cobra.Command) {
	f.cmd = cmd
	f.request.Permissions = sdk.PermissionsAsk
	flags := cmd.Flags()
	flags.StringVar(&f.request.Agent, "agent", "", "the agent: a `NAME` from mam plugin list or from your config")
	flags.StringSliceVar(&f.roles, "role", nil, "what the session is for, as `ROLE[,ROLE]` (default creator)")
	flags.StringVar(&f.request.Model, "model", "", "the agent's `MODEL`")
	flags.Var((*permissionsFlag)(&f.request.Permissions), "permissions", permissionsHelp)
	if !f.anyAgent { // an adopted agent already has its folder
		flags.BoolVar(&f.request.Worktree, "worktree", false, "give the session a git branch and a checkout of its own")
	}
}

// resolve returns the request, and the arguments that stand before any "--".
func (f *sessionFlags) resolve(place git.Place, args []string) (launch.Request, []string, error) {
	req := f.request
	req.Place = place
	if dash := f.cmd.ArgsLenAtDash(); dash >= 0 {
		req.Args = args[dash:]
		args = args[:dash]
	}
	if req.Agent == "" && !f.anyAgent {
		err := errors.New("name an agent with --agent; `mam plugin list` shows those that mam knows")
		return req, nil, usageError(f.cmd, err)
	}
	var err error
	req.Roles, err = session.ParseRoles(f.roles)
	return req, args, err
}

// jobFlags describe a job to submit.
type jobFlags struct {
	prompt, promptFile string
	terms              job.Terms
	dryRun             bool
}

func (f *jobFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.prompt, "prompt", "", "the task, as `TEXT`")
	flags.StringVar(&f.promptFile, "prompt-file", "", "read the task from `FILE`, or with - from standard input")
	flags.Var((*durationFlag)(&f.terms.Budget), "timeout",
		"the job's budget from delivery, such as 900 or 15m (default: the job_timeout setting, 1h)")
	flags.Var((*durationFlag)(&f.terms.Idle), "idle-timeout",
		"how long the agent may give no sign of life (default 2m)")
	flags.Var((*durationFlag)(&f.terms.Queue), "queue-timeout",
		"how long the job may wait for the agent once it is next (default: the budget)")
	flags.StringVar(&f.terms.Validate.Command, "validate", "",
		"a shell `COMMAND` that must succeed, in this folder, once the agent has completed")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the job that would be registered, and change nothing")
}

func (f *jobFlags) readPrompt(ctx context.Context, stdin io.Reader) ([]byte, error) {
	prompt := []byte(f.prompt)
	switch {
	case f.prompt != "" && f.promptFile != "":
		return nil, errors.New("give the task once: as text, or with --prompt-file")
	case f.prompt == "" && f.promptFile == "":
		return nil, errors.New("there is no task: give one with --prompt or --prompt-file")
	case f.promptFile != "":
		var err error
		prompt, err = input.File(ctx, stdin, f.promptFile, job.MaxPrompt)
		if err != nil {
			return nil, fmt.Errorf("read the prompt: %w", err)
		}
	}
	return prompt, job.CheckPrompt(prompt)
}

// scopeFlag is a listing's -A.
type scopeFlag struct{ all bool }

func (f *scopeFlag) add(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.all, "all-workspaces", "A", false, "list every workspace, not only this one")
}

// or returns what to list: every workspace, or else this one.
func (f *scopeFlag) or(here string) string {
	if f.all {
		return registry.Everywhere
	}
	return here
}
