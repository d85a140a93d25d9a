package view

import (
	"slices"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// OfWorkers returns a row of status for each worker that has open jobs.
func OfWorkers(jobs []job.Job) []Session {
	var rows []Session
	for _, j := range jobs {
		if !j.Route.Traits().Relayed || !j.Open() {
			continue
		}
		i := slices.IndexFunc(rows, func(row Session) bool { return row.Name == j.To && row.Workspace == j.Workspace })
		if i < 0 {
			i = len(rows)
			rows = append(rows, Session{
				Name: j.To, Agent: j.Agent, Roles: []session.Role{}, Status: session.Running, State: sdk.StateUnknown,
				Detail: j.Remote.Outage, Conversations: []Conversation{}, Workspace: j.Workspace, CreatedAt: j.Created,
			})
		}
		row := &rows[i]
		if j.Status != job.Running || row.JobID != "" {
			row.Queued++
			continue
		}
		row.JobID = j.ID
		if j.Remote.Outage == "" {
			row.State = sdk.StateWorking
		}
	}
	return rows
}
