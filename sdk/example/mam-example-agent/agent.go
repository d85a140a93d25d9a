package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"mam.local/mam/sdk/example/store"
)

// agent is the terminal's event loop. A turn runs beside it, and speaks to it through channels.
type agent struct {
	opts options
	conv *conversation
	view view
	// answer receives the open dialog's answer.
	answer func(allowed bool)
	queue  []string
	// prompt and interrupt belong to the running turn.
	prompt    string
	interrupt context.CancelFunc
	worker    *worker
	ended     chan outcome
	verdicts  chan verdict
	exit      *exit
}

type exit struct {
	code int
	err  error
	// crash leaves the process's record behind.
	crash bool
}

func newAgent(opts options, conv *conversation) *agent {
	return &agent{
		opts: opts, conv: conv, worker: newWorker(conv.home), ended: make(chan outcome), verdicts: make(chan verdict),
		view: view{heading: "Scripted example agent " + store.Version, log: []string{opts.model + " · " + conv.folder}},
	}
}

func (a *agent) run() exit {
	inputs := make(chan input)
	go readInput(inputs)
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGTERM, syscall.SIGHUP)
	a.tell("", "")
	a.start()
	for a.exit == nil {
		a.view.draw()
		select {
		case in, open := <-inputs:
			if open {
				a.press(in)
			} else {
				inputs = nil
				a.quit()
			}
		case sig := <-signals:
			if sig != syscall.SIGWINCH {
				a.quit()
			}
		case d := <-a.worker.dialogs:
			a.open(d)
		case v := <-a.verdicts:
			a.obey(v)
		case out := <-a.ended:
			a.endTurn(out)
		}
	}
	if a.view.working {
		a.interrupt()
		<-a.ended
	}
	if !a.exit.crash {
		a.conv.release()
	}
	return *a.exit
}

func (a *agent) start() {
	if !a.opts.trust {
		a.check(a.conv.claim())
		return
	}
	a.view.question = "Trust this folder?"
	a.answer = func(allowed bool) {
		if allowed {
			a.check(a.conv.claim())
		} else {
			a.check(errors.New("the folder is not trusted"))
		}
	}
}

func (a *agent) check(err error) {
	if err != nil {
		a.exit = &exit{code: 1, err: err}
	}
}

func (a *agent) quit() {
	if !a.opts.stubborn {
		a.exit = &exit{}
	}
}

func (a *agent) press(in input) {
	switch {
	case in.key == keyCtrlC:
		a.quit()
	case a.view.asking():
		if allowed := in.key == 'y' || in.key == keyEnter; allowed || in.key == 'n' || in.key == keyEscape {
			a.view.question = ""
			a.answer(allowed)
		}
	case in.pasted != "":
		a.view.box += strings.ReplaceAll(in.pasted, "\r", "\n")
	case in.key == keyEnter && a.opts.loseEnter > 0:
		a.opts.loseEnter--
	case in.key == keyEnter && a.view.box != "":
		line := a.view.box
		a.view.box = ""
		a.submit(line)
	case in.key == keyEscape && a.view.working:
		a.interrupt()
	case in.key == keyCtrlU:
		a.view.box = ""
	case in.key == keyBackspace:
		_, size := utf8.DecodeLastRuneInString(a.view.box)
		a.view.box = a.view.box[:len(a.view.box)-size]
	case unicode.IsGraphic(in.key):
		a.view.box += string(in.key)
	}
}

func (a *agent) submit(line string) {
	if a.view.working && line != "/exit" {
		a.queue = append(a.queue, line)
		return
	}
	if !strings.HasPrefix(line, "/") {
		a.startTurn(line)
		return
	}
	a.record(store.Entry{Kind: store.Command, Text: line})
	switch line {
	case "/exit":
		a.quit()
	case "/clear":
		a.view.log, a.worker = nil, newWorker(a.conv.home)
		a.check(a.conv.startNew())
	}
}

func (a *agent) startTurn(prompt string) {
	a.record(store.Entry{Kind: store.Prompt, Text: prompt})
	ctx, cancel := context.WithCancel(context.Background())
	a.prompt, a.interrupt, a.view.working = prompt, cancel, true
	a.worker.conversation = a.conv.process.Conversation
	go func(w *worker) { a.ended <- w.turn(ctx, prompt) }(a.worker)
}

func (a *agent) endTurn(out outcome) {
	a.interrupt()
	a.view.working, a.view.question = false, ""
	if out.exit != nil {
		a.exit = out.exit
		return
	}
	a.record(out.Entry)
	if out.Kind == store.Interrupted && a.opts.putBack {
		a.view.box = a.prompt + a.view.box
	}
	for len(a.queue) > 0 && !a.view.working {
		line := a.queue[0]
		a.queue = a.queue[1:]
		a.submit(line)
	}
}

func (a *agent) record(entry store.Entry) {
	const shown = 12
	a.check(a.conv.add(entry))
	a.tell(entry.Kind, entry.Text)
	a.view.log = append(a.view.log[max(0, len(a.view.log)-shown):], fmt.Sprintf("%s: %.400s", entry.Kind, entry.Text))
}
