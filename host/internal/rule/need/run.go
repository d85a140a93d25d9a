package need

import (
	"fmt"

	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/sdk"
)

// Cap is the kind of need of a run that has used up its tokens.
const Cap Kind = "cap"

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
	if run.Spent() {
		add(Cap, fmt.Sprint(run.Tokens.Allowed), run.TokenNeed, sdk.Allow)
	}
	raised := map[account.Key]bool{}
	for _, o := range run.Outages {
		kind := Login
		if o.Asks {
			kind = Start
		}
		if !raised[o.Key] {
			add(kind, string(o.Key), o.Need(), Retry)
		}
		raised[o.Key] = true
	}
	return set
}

// AnswerRun applies the one answer that a run's need takes.
func AnswerRun(run *task.Run, r Record) {
	if r.Kind == Cap {
		run.AllowTokens()
	}
	run.Nudge()
}
