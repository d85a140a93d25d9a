package view

import (
	"context"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

// Team is a workspace in brief. It is an object, as an MCP tool's result has to be.
type Team struct {
	Sessions []Session `json:"sessions"`
	Jobs     []Job     `json:"jobs"`
	Loops    []Loop    `json:"loops"`
}

// StartedLoop is a new loop, with what may hold it up.
type StartedLoop struct {
	Loop
	Warnings []string `json:"warnings,omitempty"`
}

// Reports are what a loop's members wrote.
type Reports struct {
	LoopID  loop.ID      `json:"loop_id"`
	Reports []StepReport `json:"reports"`
}

// StepReport is a step with its job's result.
type StepReport struct {
	Step
	Result string `json:"result"`
}

// ReportsOf reads from the registry, since any agent can change the copies in the workspace.
func ReportsOf(ctx context.Context, r *registry.Registry, l loop.Loop) (Reports, error) {
	all := Reports{LoopID: l.ID, Reports: []StepReport{}}
	for _, step := range OfLoop(l).Steps {
		if step.Report == "" {
			continue
		}
		result, err := r.Text(ctx, step.JobID, registry.Result)
		if err != nil {
			return Reports{}, err
		}
		all.Reports = append(all.Reports, StepReport{step, string(result)})
	}
	return all, nil
}

// TaskPage is part of a backlog's tasks, with how all of them and the run stand.
type TaskPage struct {
	Tasks []Task `json:"tasks"`
	// Next is the first task that did not fit.
	Next   task.ID `json:"next,omitempty"`
	Counts Counts  `json:"counts"`
	Run    Run     `json:"run"`
}
