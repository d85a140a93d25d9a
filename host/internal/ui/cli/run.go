package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/supervisor"
)

type runOptions struct {
	agent sessionFlags
	task  jobFlags

	out      *printer
	streams  Streams
	place    git.Place
	config   config.Config
	plugins  *adapter.Pool
	sessions *launch.Launcher
	jobs     *dispatch.Dispatcher
	request  requester
	usher    usher
	follower jobFollower
}

func runCommand(f *factory) *cobra.Command {
	o := runOptions{out: f.out, streams: f.streams}
	cmd := &cobra.Command{
		Use:   "run --agent A [TASK] [-- AGENT ARGS]",
		Short: "Do one job in a fresh session, and print its result",
		Long: "Start an agent, hand it one job, print its result, stop the session and exit with the job's code.\n" +
			"The session can be resumed. With no TASK, the task is read from standard input.",
		Example: `  mam run --agent claude --permissions auto "add a failing test for the parser"
  mam run --agent claude --timeout 15m --prompt-file task.md`,
		RunE: f.connected(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
			o.place = c.Place
			o.config = c.Config
			o.plugins = c.Plugins
			o.sessions = c.Sessions
			o.jobs = c.Jobs
			o.request = c.Request
			o.usher = f.usher(c.Sessions)
			o.follower = f.jobFollower(c)
			return o.run(ctx, args)
		}),
	}
	o.agent.add(cmd)
	o.task.add(cmd)
	return cmd
}

func (o runOptions) run(ctx context.Context, args []string) error {
	req, words, err := o.agent.resolve(o.place, args)
	switch {
	case err != nil:
		return err
	case len(words) > 0 && o.task.prompt != "":
		return usageError(o.agent.cmd, errors.New("give the task once: as TASK, or with --prompt"))
	case len(words) > 0:
		o.task.prompt = strings.Join(words, " ")
	case o.task.prompt == "" && o.task.promptFile == "" && !o.streams.InIsTerminal:
		o.task.promptFile = "-"
	}
	prompt, err := o.task.readPrompt(ctx, o.streams.In)
	if err != nil {
		return err
	}
	if o.task.dryRun {
		return o.draft(ctx, req.Agent, prompt)
	}
	o.out.say("Starting %s in %s", req.Agent, req.Place.Folder)
	s, err := createSession(ctx, o.out, o.sessions, req)
	s, err = o.usher.pastDialogs(ctx, s, err)
	if _, kept := errors.AsType[*launch.NotReadyError](err); kept {
		return fmt.Errorf("%w\nNo job was submitted. Once the agent is ready: "+
			"mam job submit --to %s --prompt \"...\" --wait", err, s.Name)
	}
	if err != nil {
		return err
	}
	return o.do(ctx, s, prompt)
}

func (o runOptions) draft(ctx context.Context, agent string, prompt []byte) error {
	if _, err := o.plugins.Describe(ctx, o.config.Agent(agent).Plugin); err != nil {
		return err
	}
	req := o.request("(new)", prompt, o.task.terms)
	return printDraft(o.out, job.Job{
		Workspace: req.Workspace, To: req.To, Agent: agent, Folder: req.Folder,
		Title: job.TitleOf(prompt), Terms: req.Terms, Ending: job.Ending{Status: job.Pending},
	})
}

// do gives the session its job, and stops it unless the job is left open.
func (o runOptions) do(ctx context.Context, s session.Session, prompt []byte) error {
	req := o.request(s.Name, prompt, o.task.terms)
	if req.Terms.Validate.Command != "" {
		req.Terms.Validate.Folder = s.Spec.Folder // the work may be in a worktree
	}
	j, err := o.jobs.Submit(ctx, req)
	if err != nil {
		o.stop(ctx, s)
		return err
	}
	jobs, err := o.follower.wait(ctx, supervisor.Wait{Jobs: []job.ID{j.ID}})
	if err != nil {
		return fmt.Errorf("%w\nEnd the session with: mam stop %s", err, s.Name)
	}
	err = o.follower.printOutcomes(ctx, jobs, false)
	if jobs[0].Open() {
		o.out.say("The session stays. When the job has ended: mam stop %s", s.Name)
	} else {
		o.stop(ctx, s)
	}
	return err
}

func (o runOptions) stop(ctx context.Context, s session.Session) {
	stopped, err := o.sessions.Stop(ctx, s, session.RunEnded)
	if err != nil {
		o.out.warn("%v", err)
		return
	}
	sayStopped(o.out, s, stopped, true)
}
