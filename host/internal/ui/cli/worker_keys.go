package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/workflow/remote"
)

type workerKeyOptions struct {
	forget bool

	out      *printer
	registry *registry.Registry
	// keys are as they were before the command.
	keys registry.Keys
}

// enrolment is the result of `worker enrol` and `worker revoke`.
type enrolment struct {
	Name string `json:"name"`
	Key  string `json:"key,omitempty"`
}

// onWorkerKey runs a command that changes the key of the worker that its argument names.
func (f *factory) onWorkerKey(o *workerKeyOptions, run func(ctx context.Context, name string) error) runE {
	return func(cmd *cobra.Command, args []string) error {
		return f.connected(rescuing, func(ctx context.Context, c *core.Core, args []string) error {
			if err := c.RefuseInPane("worker " + cmd.Name()); err != nil {
				return err
			}
			name, err := parseWorker(args[0])
			if err != nil {
				return err
			}
			o.registry = c.Registry
			o.keys, err = c.Registry.Keys(ctx)
			if err != nil {
				return err
			}
			return run(ctx, name)
		})(cmd, args)
	}
}

func workerEnrolCommand(f *factory) *cobra.Command {
	o := &workerKeyOptions{out: f.out}
	return &cobra.Command{
		Use:     "enrol NAME",
		Aliases: []string{"enroll"},
		Short:   "On the origin, give a worker a key of its own, and print that",
		Long: "On the origin, give a worker a key of its own, and print that. From then on no other key counts " +
			"for its name: neither the shared one, nor one from an earlier enrolment.",
		Example: "  mam worker enrol big",
		Args:    checked(cobra.ExactArgs(1)),
		RunE:    f.onWorkerKey(o, o.enrol),
	}
}

func (o *workerKeyOptions) enrol(ctx context.Context, name string) error {
	key, err := remote.Enrol(ctx, o.registry, name)
	if err != nil {
		return err
	}
	if o.keys[name] != "" {
		o.out.say("The earlier key of %s counts no more.", name)
	}
	o.out.say("On the machine of %s, set MAM_WORKER_KEY to this key, which is not shown again:", name)
	return o.out.print(enrolment{name, string(key)}, line(string(key)))
}

func workerRevokeCommand(f *factory) *cobra.Command {
	o := &workerKeyOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "revoke NAME",
		Short: "On the origin, stop believing a worker, at once",
		Long: "On the origin, stop believing a worker, at once. Its steps go elsewhere, " +
			"and no key counts for its name until it is enrolled again.",
		Example: "  mam worker revoke big",
		Args:    checked(cobra.ExactArgs(1)),
		RunE:    f.onWorkerKey(o, o.revoke),
	}
	cmd.Flags().BoolVar(&o.forget, "forget", false, "also forget the name, so that the shared key counts for it again")
	return cmd
}

func (o *workerKeyOptions) revoke(ctx context.Context, name string) error {
	_, enrolled := o.keys[name]
	news := "Nothing from %s counts any more. It is not told, so its agents finish what they have, " +
		"and it may still have its logins at the broker and the git remote."
	var err error
	switch {
	case o.forget:
		news, err = "%s is forgotten, and the shared key counts for that name.", o.registry.ForgetWorker(ctx, name)
	case !enrolled:
		err = fmt.Errorf("%s is not enrolled: see `mam worker list`. To shut out one that has the shared key, "+
			"enrol the others and change that key", name)
	default:
		err = o.registry.SaveKey(ctx, name, "")
	}
	if err != nil {
		return err
	}
	o.out.say(news, name)
	return o.out.print(enrolment{Name: name}, nil)
}

// parseWorker reads a worker's name, also as --agent spells it.
func parseWorker(s string) (string, error) {
	name, _ := job.WorkerIn(strings.ToLower(strings.TrimSpace(s)))
	return fleet.ParseName(name)
}
