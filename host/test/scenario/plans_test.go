package scenario

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func expectImport(w *rig.World, want string, args ...string) view.TaskImport {
	w.T.Helper()
	imported := rig.JSON[view.TaskImport](w, append([]string{"task"}, args...)...)
	var got []string
	for _, t := range imported.Tasks {
		got = append(got, fmt.Sprint(t.TaskID, " ", t.Effect, " ", t.Status, " ", t.After))
	}
	if strings.Join(got, ", ") != want {
		w.T.Fatalf("mam task %q gave %q, want %q", args, got, want)
	}
	return imported
}

func TestAPlanIsImportedOnceAndAnAgentDraftsMoreThatIsHeld(t *testing.T) {
	w := worktreeWorld(t)
	docs := w.Mkdir(w.Folder, "docs")
	w.Write("docs/plan.md", "- [ ] Store carts\n- [ ] Take cards (after: store carts)\n")
	gitScript(w, "git add .; git commit -qm plan; git worktree add -q ../linked; ln -s docs/plan.md link.md")
	w.Write("broken.md", "- [ ] Fine\n- [ ] Lost (after: nobody)\n")
	w.Run("task", "import", "broken.md").Exits(1, "broken.md:2", `"nobody"`)
	w.OK("task", "import", "docs/plan.md", "--dry-run").Exits(0, "t1", "Take cards", "dry run")
	expectImport(w, "t1 added ready [], t2 added waiting [t1]", "import", "docs/plan.md")
	const same = "t1 unchanged ready [], t2 unchanged waiting [t1]"
	expectImport(w.In(docs), same, "import", "./plan.md")
	expectImport(w, same, "import", filepath.Join(w.Folder, "link.md"))
	expectImport(w.In(filepath.Join(w.Folder, "../linked")), same, "import", "docs/plan.md")

	// The agent answers with a cycle, and soundly once its brief has the error.
	planner := w.Write(filepath.Join(w.Dir, "planner.sh"), `test -e docs/plan.md && ! test -e broken.md || exit
		grep -q '^- Take cards' "$REPORT_BOX"/*.md || exit
		echo scribble > docs/plan.md.new
		echo '- [ ] Refund (after: audit)'; echo '  Acceptance: the money is back'
		if grep -q 'a cycle' "$REPORT_BOX"/*.md; then echo '- [ ] Audit'; else echo '- [ ] Audit (after: refund)'; fi`)
	before := gitScript(w, "git status --porcelain")
	drafted := expectImport(w, "t3 added held [t4], t4 added held []", "plan", "Refunds\n@sh sh "+planner,
		"--agent", "example")
	w.OK("task", "show", "t3").Exits(0, "the money is back")
	answer, _, _ := strings.Cut(drafted.Tasks[0].Place, ":")
	expectImport(w, "t3 unchanged held [t4], t4 unchanged held []", "import", answer)

	failed := w.Run("task", "plan", "More", "\n@say no list", "--agent", "example").Exits(1, "No task was added")
	_, command, _ := strings.Cut(failed.Stderr, "then: mam task import ")
	w.Spawn("/bin/sh", "-c", "cat "+command).Result().Exits(0, "no list")
	for _, name := range []string{"task-plan-example-01", "task-plan-example-02"} {
		if s := w.Session(name); s.Status != session.Stopped {
			t.Errorf("the planner is left as %+v", s)
		}
	}
	if after := gitScript(w, "git status --porcelain"); after != before {
		t.Errorf("the user's checkout went from %q to %q", before, after)
	}
}
