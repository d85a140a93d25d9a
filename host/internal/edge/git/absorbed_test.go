package git_test

import (
	"fmt"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/git"
)

func TestAbsorbedFindsEachWayOfLandingAndTouchesNothing(t *testing.T) {
	p := newProject(t)
	start := p.commit("seq 20 > lines")
	line := []git.Hash{
		p.commit("sed s/^2$/two/ lines > l; mv l lines"), p.commit("echo b > b"), p.commit("echo more >> b"),
		p.commit("echo d > d"), p.commit("echo e > e"),
	}
	const elsewhere = "sed s/^19$/nineteen/ lines > l; mv l lines; git commit -qam mine; "
	for script, want := range map[string]string{
		"":                                      "-----",
		"git merge -q $2":                       "++---",
		elsewhere + "git merge -q --squash $5":  "+++++",
		elsewhere + "git merge -q --squash $3":  "+++--",
		elsewhere + "git cherry-pick $4":        "---+-",
		"git merge -q --squash $5; echo x > b":  "+----",
		"git merge -q --squash $2; git rm -f b": "+----",
	} {
		base := p.commit(fmt.Sprintf("git checkout -q --detach %s; set -- %s\n%s",
			start, strings.Trim(fmt.Sprint(line), "[]"), script))
		const usersOwn = "git status --porcelain; git for-each-ref; git worktree list"
		before := p.sh(usersOwn)
		const missing = git.Hash("1234567890123456789012345678901234567890")
		has := must(p.Absorbed(t.Context(), base, append([]git.Hash{missing}, line...)))(t)
		got := ""
		for _, commit := range line {
			got += map[bool]string{true: "+", false: "-"}[has[commit]]
		}
		if got != want || len(has) != len(line) {
			t.Errorf("after %q: want %s, got %s of %d", script, want, got, len(has))
		}
		equal(t, p.sh(usersOwn), before)
	}
}

func TestCommitsThatCancelOutAreNotAbsorbedForThat(t *testing.T) {
	p := newProject(t)
	base := p.head()
	line := []git.Hash{p.commit("echo a > added"), p.commit("rm added")}
	has := must(p.Absorbed(t.Context(), base, line))(t)
	equal(t, has[line[0]] || has[line[1]], false)
}

func TestDeleteRefsTakesNoBranchAndNothingThatHasMoved(t *testing.T) {
	p := newProject(t)
	head := p.head()
	p.sh("git branch mine; git symbolic-ref refs/mam/a/alias refs/heads/mine; git update-ref refs/mam/b/one HEAD")
	refs := must(p.OwnRefs(t.Context()))(t)
	p.sh("git update-ref refs/mam/b/one " + string(p.commit("")))
	fails(t, p.DeleteRefs(t.Context(), refs), "refs/mam/b/one")
	fails(t, p.DeleteRefs(t.Context(), []git.Ref{{Name: "refs/heads/mine", Target: head}}), "not a valid ref")
	refs = must(p.OwnRefs(t.Context()))(t)
	equal(t, len(refs), 2)
	p.sh("touch .git/refs/mam/b/one.lock")
	succeeds(t, p.DeleteRefs(t.Context(), refs))
	equal(t, p.sh("git for-each-ref refs/mam; git rev-parse mine"), string(head))
}
