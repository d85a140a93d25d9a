package view

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Worker is one that an origin knows.
type Worker struct {
	Name string  `json:"name"`
	Key  KeyKind `json:"key"`
	// Answers is set while a run hears it, and otherwise Detail says why not.
	Answers bool   `json:"answers"`
	Detail  string `json:"detail"`
	// Offer is its last, if it has made any, and Offered words that.
	Offer   fleet.Offer `json:"offer,omitzero"`
	Offered string      `json:"-"`
}

// KeyKind says which key counts for a worker.
type KeyKind string

// The kinds of key.
const (
	OwnKey     KeyKind = "own"
	SharedKey  KeyKind = "shared"
	RevokedKey KeyKind = "revoked"
)

// WorkersOf lists those that are enrolled or that a run has asked for, by name.
func WorkersOf(ctx context.Context, r *registry.Registry) ([]Worker, error) {
	keys, keysErr := r.Keys(ctx)
	known, err := r.Workers(ctx)
	names := slices.AppendSeq(slices.Collect(maps.Keys(keys)), maps.Keys(known))
	slices.Sort(names)
	return All(slices.Compact(names), func(name string) Worker {
		w, asked := known[name]
		v := Worker{Name: name, Key: SharedKey, Answers: asked && w.Silence == "", Detail: w.Silence, Offer: w.Offer}
		if !asked {
			v.Detail = fleet.Unasked
		}
		if w.Offer.Slots > 0 || v.Answers {
			v.Offered = w.Offer.String()
		}
		if _, enrolled := keys[name]; keys.Revoked(name) {
			v.Key = RevokedKey
		} else if enrolled {
			v.Key = OwnKey
		}
		return v
	}), errors.Join(keysErr, err)
}

// OfWorkers returns a row of status for each worker that has open jobs.
func OfWorkers(jobs []job.Job, known map[string]fleet.Worker) []Session {
	var rows []Session
	steps := map[int]int{}
	for _, j := range jobs {
		if !j.Route.Traits().Relayed || !j.Open() {
			continue
		}
		i := slices.IndexFunc(rows, func(row Session) bool { return row.Name == j.To && row.Workspace == j.Workspace })
		if i < 0 {
			i = len(rows)
			rows = append(rows, Session{
				Name: j.To, Agent: "remote", Roles: []session.Role{}, Status: session.Running, State: sdk.StateUnknown,
				Detail: j.Remote.Outage, Conversations: []Conversation{}, Workspace: j.Workspace, CreatedAt: j.Created,
			})
		}
		row := &rows[i]
		name, _ := job.WorkerIn(j.To)
		silence := j.Remote.Outage
		switch {
		case j.Remote.Lease.Held(): // steps go side by side
			steps[i]++
			silence = cmp.Or(silence, known[name].Silence)
			row.Detail = cmp.Or(silence, text.Count(steps[i], "step")+" in "+known[name].Offer.String())
		case j.Status != job.Running || row.JobID != "":
			row.Queued++
			continue
		}
		row.JobID = cmp.Or(row.JobID, j.ID)
		if silence == "" {
			row.State = sdk.StateWorking
		}
	}
	return rows
}
