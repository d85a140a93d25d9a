package doctor

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/sdk"
)

// agents checks, all at once, each adapter's own agent and the entries under agents: in the user's settings.
func (in Installation) agents(ctx context.Context, plugins []Plugin) map[string]Check {
	names := slices.Collect(maps.Keys(in.Config.Agents))
	for _, p := range plugins {
		if !slices.Contains(names, p.Name) && p.Error == "" && !slices.Contains(p.Capabilities, sdk.NeedsCommand) {
			names = append(names, p.Name)
		}
	}
	found := make([]Check, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		all.Go(func() { found[i] = in.agent(ctx, name) })
	}
	all.Wait()
	checks := map[string]Check{}
	for i, name := range names {
		checks[name] = found[i]
	}
	return checks
}

func (in Installation) agent(ctx context.Context, name string) Check {
	check := Check{Name: "agent " + name, Result: Warn, Fix: "install it, if you want to use it"}
	entry, own := in.Config.Agents[name]
	if own {
		check.Fix = "install it, or correct its entry in " + in.Config.Paths.ConfigFile
	}
	agent, environ, err := launch.Open(ctx, in.Plugins, in.Config, name, in.Environ)
	if err != nil {
		check.Detail = err.Error()
		return check
	}
	command, err := pane.Command(agent, entry.Command, environ)
	switch {
	case err != nil && own:
		check.Detail = err.Error()
		return check
	case err != nil:
		check.Detail = agent.Description.Executable + " is not on PATH"
		return check
	}
	check = Check{Name: check.Name, Result: OK, Detail: command[0]}
	tested := agent.Description.TestedVersion
	if tested == "" {
		return check
	}
	switch version := versionOf(ctx, command, environ); {
	case version == "":
		check.Detail += fmt.Sprintf(", which tells no version; its adapter was tested with %s", tested)
	case slices.Compare(numbers(version), numbers(tested)) > 0:
		check.Detail += fmt.Sprintf(", version %s. Note: its adapter was tested with %s, "+
			"and mam runs it all the same; `mam doctor --try --agent %s` shows if it works",
			version, tested, name)
	default:
		check.Detail += ", version " + version
	}
	return check
}

var dotted = regexp.MustCompile(`\d+(?:\.\d+)+`)

func versionOf(ctx context.Context, command, environ []string) string {
	var said strings.Builder
	_, err := proc.Command{
		Argv: append(slices.Clone(command), "--version"), Folder: "/", Environ: environ, Stdout: &said,
		Timeout: 15 * time.Second,
	}.Run(ctx)
	if err != nil {
		return ""
	}
	return dotted.FindString(said.String())
}

func numbers(version string) (parts []int) {
	for part := range strings.SplitSeq(dotted.FindString(version), ".") {
		n, _ := strconv.Atoi(part) // one too large is the largest
		parts = append(parts, n)
	}
	return parts
}
