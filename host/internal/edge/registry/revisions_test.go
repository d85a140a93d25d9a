package registry

import (
	"slices"
	"testing"

	"mam.local/mam/host/internal/rule/job"
)

func TestEachChangedJobIsListedOnceAlsoAfterAPrune(t *testing.T) {
	r, ctx := open(t, t.TempDir()), t.Context()
	a, b, c := add(t, r, "/w", 1), add(t, r, "/w", 1), add(t, r, "/w", 1)
	seen, err := r.Revision(ctx)
	must(t, err)
	expect := func(want ...job.ID) {
		t.Helper()
		var changed []job.ID
		changed, seen, err = r.ChangedJobs(ctx, seen)
		if err != nil || !slices.Equal(changed, want) {
			t.Errorf("got %v and %v, want %v", changed, err, want)
		}
	}
	expect()
	cancel(t, r, c)
	expect(c)
	must(t, r.RemoveJobs(ctx, []job.ID{c}))
	cancel(t, r, b)
	cancel(t, r, a)
	expect(b, a)
	expect()
	if missing, err := r.MissingJobs(ctx, []job.ID{a, c, b}); !slices.Equal(missing, []job.ID{c}) {
		t.Errorf("missing are %v, %v", missing, err)
	}
}
