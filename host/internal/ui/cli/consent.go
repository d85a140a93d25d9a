package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/input"
)

// consentFlag is --yes, on a command that destroys.
type consentFlag struct {
	given   bool
	streams Streams
}

func (c *consentFlag) add(cmd *cobra.Command, streams Streams) {
	c.streams = streams
	cmd.Flags().BoolVarP(&c.given, "yes", "y", false, "do not ask first; needed without a terminal")
}

func (c *consentFlag) ask(ctx context.Context, question string) error {
	switch {
	case c.given:
		return nil
	case !c.streams.canAsk():
		return fmt.Errorf("%s There is no terminal to ask on, so nothing was changed: add --yes to go ahead", question)
	case !confirm(ctx, c.streams, question, false):
		return errors.New("nothing was changed")
	}
	return nil
}

// confirm asks a question on the terminal. Enter alone gives the usual answer.
func confirm(ctx context.Context, streams Streams, question string, usual bool) bool {
	choices := "[y/N]"
	if usual {
		choices = "[Y/n]"
	}
	fmt.Fprintf(streams.Err, "%s %s ", text.Clean(question), choices)
	answer, err := input.Line(ctx, streams.In)
	if err != nil {
		fmt.Fprintln(streams.Err)
		return false
	}
	word := strings.ToLower(strings.TrimSpace(string(answer)))
	return word == "y" || word == "yes" || word == "" && usual
}
