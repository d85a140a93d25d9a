package purge

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/sdk"
)

func TestAStepOutsideTheErasableRootsIsRejected(t *testing.T) {
	d := sdk.Description{
		Roots: []sdk.Root{{Name: "home", Erasable: true}, {Name: "projects"}, {Name: "unset", Erasable: true}},
	}
	home := sdk.Home{Roots: map[sdk.RootName]string{"home": "/h", "projects": "/h/data/projects", "undeclared": "/u"}}
	for _, step := range []sdk.Step{
		{Root: "home", Path: ""}, {Root: "home", Path: "."}, {Root: "home", Path: ".."},
		{Root: "home", Path: "a/../../etc"},
		{Root: "home", Path: "/etc"}, {Root: "home", Path: "a/"}, {Root: "home", Path: "data"},
		{Root: "home", Path: "data/projects"},
		{Root: "projects", Path: "a"}, {Root: "unset", Path: "a"}, {Root: "undeclared", Path: "a"},
	} {
		if confine(d, home, step) == nil {
			t.Errorf("%+v was accepted", step)
		}
	}
	if err := confine(d, home, sdk.Step{Root: "home", Path: "data/projects/a"}); err != nil {
		t.Error(err)
	}
}

func TestAFailedStepKeepsTheEvidence(t *testing.T) {
	root := t.TempDir()
	err := errors.Join(os.Symlink(t.TempDir(), root+"/swapped"), os.WriteFile(root+"/first", nil, 0o600),
		os.WriteFile(root+"/evidence", nil, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	c := Conversation{Home: Home{Adapter: &adapter.Agent{Home: sdk.Home{Roots: map[sdk.RootName]string{"home": root}}}}}
	var items []Item
	for _, path := range []string{"first", "swapped/file", "evidence"} {
		items = append(items, Item{step: sdk.Step{Root: "home", Path: path}})
	}
	outcomes := new(Purger).carryOut(t.Context(), c, items)
	left, _ := filepath.Glob(root + "/*")
	if outcomes[0] != nil || outcomes[1] == nil || !errors.Is(outcomes[2], errNotTried) || len(left) != 2 {
		t.Errorf("outcomes %v, left %v", outcomes, left)
	}
}

func TestADeleteCommandIsJudgedByWhatIsLeft(t *testing.T) {
	command := func(id string) Item {
		return Item{
			Path: "/db/" + id, What: "rows", Command: []string{"agent", "delete", id},
			step: sdk.Step{Path: "db", Command: []string{"delete", id}},
		}
	}
	r := Report{Planned: []Item{command("lied"), command("complained")}}
	r.settle(Report{Planned: []Item{command("lied")}}, []error{nil, errors.New("exit status 1")})
	removed := len(r.Removed) == 1 && r.Removed[0].Path == "/db/complained"
	if !removed || len(r.Residue) != 1 || !strings.Contains(r.Residue[0].Reason, "command left") {
		t.Errorf("got %+v", r)
	}
}
