package job

// Stage is a finer [Status].
type Stage int

// A job is running while it is Working and while it is Finishing.
const (
	Queued Stage = iota
	Working
	// Finishing follows the agent's report, while the job's children and then its validation run.
	Finishing
	Over
)

// Stage says where the job stands.
func (j Job) Stage() Stage {
	switch {
	case j.Status == Pending:
		return Queued
	case j.Status != Running:
		return Over
	case j.Finish.Reported.IsZero():
		return Working
	}
	return Finishing
}
