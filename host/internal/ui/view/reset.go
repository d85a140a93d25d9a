package view

import (
	"errors"

	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow/reset"
	"mam.local/mam/sdk"
)

// Reset is what a reset did to one session, or would do.
type Reset struct {
	Name   session.Name   `json:"name"`
	Agent  string         `json:"agent"`
	Roles  []session.Role `json:"roles"`
	Folder string         `json:"folder"`
	Args   []string       `json:"args"`
	DryRun bool           `json:"dry_run"`
	// Continued is set when an earlier reset was cut short.
	Continued bool                 `json:"continued"`
	Erase     []sdk.ConversationID `json:"erase"`
	Kept      []purge.Kept         `json:"kept"`
	Purges    []Purge              `json:"purges"`
	// OnboardingJob is empty unless the session was started again.
	OnboardingJob job.ID `json:"onboarding_job"`
	Error         string `json:"error,omitempty"`
}

// OfResetPlan returns the view of a dry run.
func OfResetPlan(p reset.Plan) Reset {
	v := ofPlan(p)
	if len(p.Foreseen.Conversations)+len(p.Foreseen.Residue) > 0 {
		v.Purges = append(v.Purges, OfPurge(v.Agent, p.Foreseen, true))
	}
	if p.Held != nil {
		v.Error = text.Clean(p.Held.Error())
	}
	return v
}

func ofPlan(p reset.Plan) Reset {
	spec := p.Session.Spec
	return Reset{
		Name: p.Session.Name, Agent: spec.Agent, Roles: spec.Roles, Folder: spec.Folder, Args: array(spec.Args),
		DryRun: true, Continued: p.Unfinished, Erase: array(p.Erase), Kept: array(p.Kept), Purges: []Purge{},
	}
}

// OfReset returns an outcome's view.
func OfReset(o reset.Outcome) Reset {
	v := ofPlan(o.Plan)
	v.DryRun = false
	v.OnboardingJob = o.Onboarding
	for _, report := range o.Purges {
		v.Purges = append(v.Purges, OfPurge(v.Agent, report, false))
	}
	if err := errors.Join(o.PurgeErr, o.Err); err != nil {
		v.Error = text.Clean(err.Error())
	}
	return v
}
