package need

import (
	"reflect"
	"slices"
	"time"
)

// Record is a need as it is stored.
type Record struct {
	Need
	// Key tells its cause from the other causes in its [Set], and from the next one.
	Key string `json:"key"`
	// Remedy is the command, after "mam", that deals with it by hand. Evidence is one that shows more of it.
	Remedy   string `json:"remedy,omitempty"`
	Evidence string `json:"evidence,omitempty"`
	// Answering is set while a dialog has yet to close on its answer.
	Answering bool `json:"answering,omitempty"`
	// Relapses is set for a cause that seems to go each time that mam tries again. It is cleared by an answer.
	Relapses bool `json:"relapses,omitempty"`
	// Lapsed is when such a cause went. Should it soon be back, it is the same need, and nobody is told again.
	Lapsed time.Time `json:"lapsed,omitzero"`
	Told   bool      `json:"told,omitempty"`
}

// relapseWithin is short for a session's login, which a person may have mended and would not look at again.
func (r Record) relapseWithin() time.Duration {
	if r.Kind == Login && r.Session != "" {
		return 30 * time.Second
	}
	return 10 * time.Minute
}

// Open reports whether the need is listed, and can be answered.
func (r Record) Open() bool { return !r.Answering && r.Lapsed.IsZero() }

// Source names a thing that has needs, within a workspace.
type Source string

// Set is all that one thing needs now. It is derived from that thing's state, so nothing is raised twice or missed.
type Set struct {
	Workspace string
	Source    Source
	Records   []Record
}

func (s *Set) add(r Record) {
	r.Workspace, r.Choices = s.Workspace, append([]string{}, r.Choices...)
	s.Records = append(s.Records, r)
}

// Reconcile returns what to store and what to delete, so that the stored needs become the set's.
// One that is new has no id yet.
func (s Set) Reconcile(stored []Record, now time.Time) (save []Record, drop []ID) {
	wanted := slices.Clone(s.Records)
	for _, old := range stored {
		i := slices.IndexFunc(wanted, func(r Record) bool { return r.Kind == old.Kind && r.Key == old.Key })
		lapsed := !old.Lapsed.IsZero()
		switch {
		case lapsed && now.Sub(old.Lapsed) > old.relapseWithin(), i < 0 && !old.Relapses:
			drop = append(drop, old.ID)
		case i >= 0:
			r := wanted[i]
			wanted = slices.Delete(wanted, i, i+1)
			r.ID, r.Raised, r.Told, r.Relapses = old.ID, old.Raised, old.Told, old.Relapses
			if !reflect.DeepEqual(r, old) {
				save = append(save, r)
			}
		case !lapsed:
			old.Lapsed = now
			save = append(save, old)
		}
	}
	for _, r := range wanted {
		r.Raised = now
		save = append(save, r)
	}
	return save, drop
}
