package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"strconv"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/example/store"
)

// verdict is what the hook of a dialog has printed.
type verdict struct {
	dialog  int
	printed string
}

func runHook(ctx context.Context, command string, event store.Event) string {
	payload, _ := json.Marshal(event) // it is only strings
	hook := exec.CommandContext(ctx, "/bin/sh", "-c", "exec "+command)
	hook.Stdin, hook.WaitDelay = bytes.NewReader(payload), time.Second
	printed, _ := hook.Output() // a hook that fails has decided nothing
	return string(printed)
}

func (a *agent) tell(kind store.Kind, text string) {
	if a.opts.tell == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	runHook(ctx, a.opts.tell, store.Event{Conversation: a.conv.process.Conversation, Kind: kind, Text: text})
}

// open opens a dialog. Like a real agent's, its hook runs on after a person has answered.
func (a *agent) open(d dialog) {
	a.view.question, a.answer = d.question, func(allowed bool) { d.answer <- allowed }
	a.view.asked++
	if a.opts.ask == "" {
		return
	}
	a.view.hidden = a.opts.hideDialogs
	number := a.view.asked
	event := store.Event{
		Conversation: a.conv.process.Conversation, Text: d.question,
		Dialog: strconv.Itoa(number), Hidden: a.view.hidden,
	}
	go func() { a.verdicts <- verdict{number, runHook(context.Background(), a.opts.ask, event)} }()
}

func (a *agent) obey(v verdict) {
	if v.dialog != a.view.asked || a.view.question == "" {
		return
	}
	a.view.hidden = false
	if v.printed == sdk.Allow || v.printed == sdk.Deny {
		a.view.question = ""
		a.view.log = append(a.view.log, "hook: "+v.printed)
		a.answer(v.printed == sdk.Allow)
	}
}
