package need

import "mam.local/mam/host/internal/rule/task"

// OfRun is all that a workspace's run waits for a person to mend or to allow.
func OfRun(workspace string, run task.Run) Set {
	set := Set{Workspace: workspace, Source: "run"}
	add := func(kind Kind, key, detail, choice string) {
		if run.Stage == task.Running && detail != "" {
			n := Need{Kind: kind, Detail: detail, Choices: []string{choice}}
			set.add(Record{Need: n, Key: run.Began.String() + key, Relapses: choice == Retry})
		}
	}
	add(Queue, "", run.QueueNeed, Retry)
	add(Start, "", run.StartNeed, Retry)
	return set
}

// AnswerRun applies the one answer that a run's need takes.
func AnswerRun(run *task.Run, _ Record) { run.Nudge() }
