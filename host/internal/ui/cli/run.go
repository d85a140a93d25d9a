package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/supervisor"
)

func (a *app) runCommand() *cobra.Command {
	var agent sessionFlags
	var task jobFlags
	cmd := &cobra.Command{
		Use:   "run --agent A [TASK] [-- AGENT ARGS]",
		Short: "Do one job in a fresh session, and print its result",
		Long: "Start an agent, hand it one job, print its result, stop the session and exit with the job's code.\n" +
			"The session can be resumed. With no TASK, the task is read from standard input.",
		Example: `  mam run --agent claude --permissions auto "add a failing test for the parser"
  mam run --agent claude --timeout 15m --prompt-file task.md`,
	}
	agent.add(cmd)
	task.add(cmd)
	cmd.RunE = a.connected(func(ctx context.Context, args []string) error {
		req, words, err := agent.resolve(a, args)
		switch {
		case err != nil:
			return err
		case len(words) > 0 && task.prompt != "":
			return usageError(cmd, errors.New("give the task once: as TASK, or with --prompt"))
		case len(words) > 0:
			task.prompt = strings.Join(words, " ")
		case task.prompt == "" && task.promptFile == "" && !term.IsTerminal(0):
			task.promptFile = "-"
		}
		prompt, err := task.readPrompt(ctx)
		if err != nil {
			return err
		}
		if task.dryRun {
			if _, err := a.Plugins.Describe(ctx, a.Config.Agent(req.Agent).Plugin); err != nil {
				return err
			}
			return a.printDraft(job.Job{
				Workspace: a.Place.Workspace, To: "(new)", Agent: req.Agent, Folder: a.Place.Folder,
				Title: job.TitleOf(prompt), Terms: a.Terms(task.terms), Ending: job.Ending{Status: job.Pending},
			})
		}
		return a.run(ctx, req, prompt, task.terms)
	})
	return cmd
}

func (a *app) run(ctx context.Context, req launch.Request, prompt []byte, terms job.Terms) error {
	a.say("Starting %s in %s", req.Agent, req.Place.Folder)
	s, err := a.create(ctx, req)
	if _, kept := errors.AsType[*launch.NotReadyError](err); kept {
		return fmt.Errorf("%w\nNo job was submitted. Once the agent is ready: "+
			"mam job submit --to %s --prompt \"...\" --wait", err, s.Name)
	}
	if err != nil {
		return err
	}
	request := a.Request(s.Name, prompt, terms)
	if request.Terms.Validate.Command != "" {
		request.Terms.Validate.Folder = s.Spec.Folder // the work may be in a worktree
	}
	j, err := a.Jobs.Submit(ctx, request)
	if err == nil {
		var jobs []job.Job
		jobs, err = a.wait(ctx, supervisor.Wait{Jobs: []job.ID{j.ID}})
		if err != nil {
			return fmt.Errorf("%w\nEnd the session with: mam stop %s", err, s.Name)
		}
		err = a.printOutcomes(ctx, jobs, false)
		if jobs[0].Open() {
			a.say("The session stays. When the job has ended: mam stop %s", s.Name)
			return err
		}
	}
	if _, stopErr := a.stop(ctx, s, session.RunEnded, true); stopErr != nil {
		a.warn("%v", stopErr)
	}
	return err
}
