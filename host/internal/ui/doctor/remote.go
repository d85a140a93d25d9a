package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/workflow/remote"
)

// otherMachines checks the broker, the workers and the git remote, if any is set or named. Local work needs none of
// them, so they fail only where a worker was named.
func (in Installation) otherMachines(ctx context.Context) (checks []Check) {
	if in.Config.Broker.Host != "" || len(in.Workers) > 0 {
		checks = append(checks, in.broker(ctx))
		if checks[0].Result != Fail {
			checks = append(checks, in.workers(ctx)...)
		}
	}
	switch {
	case in.Config.GitRemote != "":
		checks = append(checks, in.gitRemote(ctx))
	case len(in.Workers) > 0:
		checks = append(checks, Check{
			"git remote", Warn, "none is set, so only text jobs can cross",
			"for a backlog's steps, set MAM_GIT_REMOTE to one that both machines can push to",
		})
	}
	for i, c := range checks {
		if c.Result == Fail && len(in.Workers) == 0 {
			checks[i].Result = Warn
		}
	}
	return checks
}

func (in Installation) broker(ctx context.Context) Check {
	const name, fix = "broker", "correct the MQTT_ settings, as docs/guides/use-another-machine.md shows"
	b := in.Config.Broker
	b.Key = config.Secret(rand.Text()) // each worker's is checked with that worker
	if err := b.Check(); err != nil {
		return Check{name, Fail, err.Error(), fix}
	}
	client, err := mqtt.Dial(ctx, b, mqtt.Handlers{})
	if err != nil {
		return Check{name, Fail, err.Error(), "see that it runs, or " + fix}
	}
	client.Close()
	address, _ := netip.ParseAddr(b.Host) // a name is no loopback address
	switch {
	case b.TLS:
		return Check{name, OK, b.Address() + " takes this login, over TLS", ""}
	case address.IsLoopback() || b.Host == "localhost":
		return Check{name, OK, b.Address() + " takes this login", ""}
	}
	return Check{
		name, Warn, b.Address() + " takes this login, but the password, prompts and diffs cross in the clear",
		"give the broker a certificate, and set MQTT_TLS=1",
	}
}

// workers checks those that are named, or else all that this machine knows and has not revoked.
func (in Installation) workers(ctx context.Context) []Check {
	r, err := in.OpenRegistry(ctx)
	if err != nil {
		return nil // that is a finding of its own
	}
	keys, keysErr := r.Keys(ctx)
	known, err := r.Workers(ctx)
	if err := cmp.Or(keysErr, err); err != nil {
		return []Check{{"workers", Fail, err.Error(), "see the check of the registry"}}
	}
	names := in.Workers
	if len(names) == 0 {
		names = slices.DeleteFunc(slices.AppendSeq(slices.Collect(maps.Keys(keys)), maps.Keys(known)), keys.Revoked)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	checks := make([]Check, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		_, enrolled := keys[name]
		_, serving, _ := r.Fence(ctx, registry.WorkerFence(name)) // without it, this is taken for the origin
		all.Go(func() {
			if !enrolled && (serving || in.Config.WorkerKey != "") {
				checks[i] = in.asWorker(ctx, name)
			} else {
				checks[i] = in.asOrigin(ctx, keys, name)
			}
		})
	}
	all.Wait()
	return checks
}

func (in Installation) asOrigin(ctx context.Context, keys registry.Keys, worker string) Check {
	name := "worker " + worker
	b, err := keys.Reach(in.Config.Broker, worker)
	if err != nil {
		return Check{name, Fail, err.Error(), "mam worker enrol " + worker}
	}
	offer, err := remote.Call(ctx, remote.DialMQTT, b, worker)
	switch {
	case errors.Is(err, remote.ErrSilent):
		return Check{
			name, Fail, "it does not answer. One from before steps never does, and still takes text jobs",
			"start it there, and read what it prints; then check its key, both clocks, and the broker's access list",
		}
	case err != nil:
		return Check{name, Fail, err.Error(), "check the broker's access list"}
	case offer.Gate != "":
		return Check{name, OK, fmt.Sprintf("it offers %s, and allows the gate %s", offer, offer.Gate), ""}
	case offer.Slots > 0:
		return Check{name, OK, fmt.Sprintf("it offers %s, and allows no gate", offer), ""}
	}
	return Check{name, OK, "it takes " + offer.String(), ""}
}

func (in Installation) asWorker(ctx context.Context, worker string) Check {
	name, b := "worker "+worker, in.Config.Broker.WithKey(in.Config.WorkerKey)
	if err := b.Check(); err != nil {
		return Check{name, Fail, err.Error(), "on the origin: mam worker enrol " + worker}
	}
	if err := remote.Echo(ctx, remote.DialMQTT, b, worker); err != nil {
		return Check{
			name, Fail, "the broker does not pass on this machine's messages under that name: " + err.Error(),
			"check the broker's access list, and that MQTT_USERNAME is this worker's",
		}
	}
	return Check{name, OK, "the broker lets this machine be that worker. The origin's doctor checks its key", ""}
}

// gitRemote pushes an empty commit, fetches it and removes it, so that none of the user's code leaves for a check.
func (in Installation) gitRemote(ctx context.Context) Check {
	const name, patience = "git remote", 30 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer within %s", patience))
	defer cancel()
	repo := git.Repo{Dir: git.Place{Workspace: in.Workspace}.Home(), Environ: in.Environ}
	var err error
	if !(git.Place{Folder: repo.Dir}).InRepository() {
		var scratch string
		scratch, err = os.MkdirTemp("", "mam-doctor-")
		if err == nil {
			defer nofollow.RemoveAll(scratch, nofollow.AllOwn) //nolint:errcheck // the system clears its temp folder
			repo, err = git.Init(ctx, scratch, in.Environ)
		}
	}
	depot := repo.Depot(ctx, in.Config.GitRemote)
	if err == nil {
		err = tryDepot(ctx, repo, depot)
	}
	if err != nil {
		return Check{
			name, Fail, err.Error(),
			"name one that git can push to from here with no prompt, and that takes refs below refs/mam/",
		}
	}
	return Check{name, OK, depot.String() + " takes a push, a fetch and a removal below refs/mam/", ""}
}

func tryDepot(ctx context.Context, repo git.Repo, depot git.Depot) error {
	ref := job.LeaseRefs + "doctor/" + strings.ToLower(rand.Text())
	blank, err := repo.Blank(ctx, "A trial by mam doctor")
	if err == nil {
		err = depot.Put(ctx, ref, blank)
	}
	if err != nil {
		return err
	}
	return errors.Join(depot.Get(ctx, ref, blank, true), depot.Remove(ctx, ref))
}
