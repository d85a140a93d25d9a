package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Ref is one below refs/mam/.
type Ref struct {
	Name   string
	Target Hash
}

// Owner returns the first part of the name below refs/mam/, which is a loop's id as a rule.
func (ref Ref) Owner() string {
	owner, _, _ := strings.Cut(strings.TrimPrefix(ref.Name, ownRefs), "/")
	return owner
}

// OwnRefs lists them all.
func (r Repo) OwnRefs(ctx context.Context) ([]Ref, error) {
	out, err := r.git().line(ctx, "for-each-ref", "--format=%(refname) %(objectname)", ownRefs)
	var refs []Ref
	for line := range strings.Lines(out) {
		name, target, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		refs = append(refs, Ref{name, Hash(target)})
	}
	return refs, err
}

// DeleteRefs deletes some that nothing writes any more: all of them, or none if one has moved.
func (r Repo) DeleteRefs(ctx context.Context, refs []Ref) error {
	if len(refs) == 0 {
		return nil
	}
	_, common, err := r.folders()
	if err != nil {
		return err
	}
	var commands strings.Builder
	for _, ref := range refs {
		if !isOwnRef(ref.Name) {
			return notOwnRef(ref.Name)
		}
		// A lock on it is that of a killed attempt.
		_ = os.Remove(filepath.Join(common, ref.Name+".lock")) // update-ref names one that stays
		fmt.Fprintf(&commands, "delete %s %s\n", ref.Name, ref.Target)
	}
	// Without --no-deref, a ref that someone has made another name for a branch would take that branch with it.
	// Without the last word, git would carry out the part of the list that a killed mam had written.
	list := strings.NewReader("start\n" + commands.String() + "commit\n")
	return r.git().stream(ctx, list, nil, "update-ref", "--no-deref", "--stdin")
}
