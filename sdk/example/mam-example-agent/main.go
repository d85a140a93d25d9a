// Command mam-example-agent is a coding agent with a script in place of a model.
// It has a real agent's terminal, records and quirks, and needs no account.
//
// Given mam's pointer line, it reads the brief, reports started, runs the lines
// of the task that are directives, and reports completed:
//
//	@sh CMD          run CMD and add its output to the result; $REPORT_MAM is mam, $REPORT_BOX the mailbox
//	@say TEXT        add TEXT to the result
//	@sleep DURATION  work for that long
//	@until FILE      work until FILE exists
//	@progress TEXT   report progress
//	@question TEXT   report a question, and end the turn
//	@ask TEXT        open a permission dialog: y or Enter goes on, n or Escape fails the job
//	@fail TEXT       report an error, and end the turn
//	@exit CODE       die
//	@quit            end the turn, and report nothing
//	@ignore          as the first directive: end the turn before reporting started
//	@limit DURATION  end the turn at a usage limit that lifts after that long
//	@api-error       end the turn with an API error
//	@login           end the turn for lack of a login, until /login
//	@full            end the turn with a context that is too long for the model
//
// The file "account" in its home, $MAM_EXAMPLE_HOME or ~/.mam-example, is read
// before each turn and each directive. While it holds one of these, the turn ends:
//
//	limited TIME     at a usage limit that lifts at that RFC 3339 time
//	needs_login      for lack of a login
//	api_error        with an API error
//
// A later line that names the same brief goes on with the next directive.
// Escape interrupts, Ctrl-U empties the box, /clear starts a new conversation,
// and /exit or Ctrl-C quits. Run it with --help for its flags.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
)

type options struct {
	sessionID, resume, model string
	trust, putBack, stubborn bool
	tell, ask                string
	hideDialogs              bool
	loseEnter                int
}

func main() {
	var opts options
	flag.StringVar(&opts.sessionID, "session-id", "", "start a conversation with this `UUID`")
	flag.StringVar(&opts.resume, "resume", "", "reopen the conversation with this `UUID`")
	flag.StringVar(&opts.model, "model", "no model", "a `name` to show")
	flag.BoolVar(&opts.trust, "trust", false, "first ask whether to trust the folder")
	flag.BoolVar(&opts.putBack, "put-back", false, "put an interrupted prompt back in the box")
	flag.BoolVar(&opts.stubborn, "stubborn", false, "ignore /exit, Ctrl-C, SIGTERM and SIGHUP")
	flag.IntVar(&opts.loseEnter, "lose-enter", 0, "ignore the first `N` Enters in the box")
	flag.StringVar(&opts.tell, "tell", "", "a hook: the `command` to run at the start, and as a turn begins and ends")
	flag.StringVar(&opts.ask, "ask", "", "a hook: the `command` that may answer a dialog, by printing allow or deny")
	flag.BoolVar(&opts.hideDialogs, "hide-dialogs", false, "show no dialog while its hook runs")
	// The flag package would follow its reason with a page that scrolls the reason away.
	flag.CommandLine.Init(os.Args[0], flag.ContinueOnError)
	flag.CommandLine.SetOutput(io.Discard)

	code, err := 2, flag.CommandLine.Parse(os.Args[1:])
	switch {
	case errors.Is(err, flag.ErrHelp):
		flag.CommandLine.SetOutput(os.Stdout)
		flag.PrintDefaults()
		return
	case err == nil && flag.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case err == nil:
		code, err = run(opts)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "mam-example-agent:", err)
	}
	os.Exit(code)
}

func run(opts options) (code int, err error) {
	conv, err := openConversation(opts)
	if err != nil {
		return 2, err
	}
	restore, err := enterRawMode()
	if err != nil {
		return 2, fmt.Errorf("run me in a terminal: %w", err)
	}
	defer restore()
	end := newAgent(opts, conv).run()
	return end.code, end.err
}
