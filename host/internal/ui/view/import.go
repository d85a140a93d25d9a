package view

import (
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow/importer"
	"mam.local/mam/sdk"
)

// Import is what an import registered, or would register.
type Import struct {
	DryRun   bool              `json:"dry_run"`
	Sessions []ImportedSession `json:"sessions"`
	Jobs     []Job             `json:"jobs"`
	// Already counts the sessions and jobs that an earlier import took.
	Already int               `json:"already_imported"`
	Unused  []importer.Unused `json:"unused"`
}

// ImportedSession is all that is taken from an old session.
type ImportedSession struct {
	Name           session.Name       `json:"name"`
	Agent          string             `json:"agent"`
	Roles          []session.Role     `json:"roles"`
	Folder         string             `json:"folder"`
	ConversationID sdk.ConversationID `json:"conversation_id"`
}

// OfImport returns a report's view.
func OfImport(r importer.Report, dryRun bool) Import {
	v := Import{
		DryRun: dryRun, Sessions: []ImportedSession{}, Jobs: []Job{}, Already: r.Already, Unused: array(r.Unused),
	}
	for _, s := range r.Sessions {
		v.Sessions = append(v.Sessions, ImportedSession{
			s.Name, s.Spec.Agent, s.Spec.Roles, s.Spec.Folder, s.Conversation().ID,
		})
	}
	for _, j := range r.Jobs {
		v.Jobs = append(v.Jobs, OfJob(j))
	}
	return v
}
