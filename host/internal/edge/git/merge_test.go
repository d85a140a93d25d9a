package git_test

import (
	"errors"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/git"
)

// sides commits two scripts, each on top of a commit.
func (p project) sides(base git.Hash, ours, theirs string) (git.Hash, git.Hash) {
	p.t.Helper()
	from := "git checkout -q --detach " + string(base) + "\n"
	return p.commit(from + ours), p.commit(from + theirs)
}

func TestAMergeLeavesWhatAPersonWouldFindInTheirFiles(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	base := p.commit(`seq 20 > n; seq 100 130 > moved; echo x > gone; echo x > went; printf '\0a' > bin
		echo x > notes; echo 'notes merge=union' > .gitattributes
		printf '[merge]\nconflictStyle=diff3\nrenames=false\ndefault=union\n[rerere]\nenabled=true\n' >> ~/.gitconfig`)
	ours, theirs := p.sides(base,
		`(echo top; seq 20) > n; mv moved there; echo ours >> notes`,
		`seq 21 > n; seq 100 131 > moved; echo theirs >> notes`)
	s := p.claim("one")
	m := must(s.Merge(ctx, "", ours, theirs))(t)
	equal(t, len(m.Conflicts), 0)
	equal(t, p.since(ours, m.Tree), "M n,M notes,M there")
	equal(t, p.sh("git show "+string(m.Tree)+":notes"), "x\nours\ntheirs")

	ours, theirs = p.sides(base,
		`echo ours > a; rm gone; echo ours > went; printf '\0b' > bin; echo ours > both; echo f > d
		mkdir e; echo f > e/f`,
		`echo theirs > a; echo theirs > gone; rm went; printf '\0c' > bin; echo theirs > both; mkdir d; echo g > d/g
		echo g > e`)
	p.sh("echo '* merge=union' > .gitattributes")
	m = must(s.Merge(ctx, base, ours, theirs))(t)
	succeeds(t, s.Reset(ctx, ours, m.Tree))
	equal(t, s.sh("cat a gone went d/g d~* e/f e~*"),
		"<<<<<<< already-merged\nours\n=======\ntheirs\n>>>>>>> this-task\ntheirs\nours\ng\nf\nf\ng")
	// A newer git names the file that a folder has displaced, and an older one the folder.
	undisplaced := strings.NewReplacer("~already-merged", "", "~this-task", "")
	equal(t, undisplaced.Replace(strings.Join(m.Conflicts, ",")), "a,bin,both,d,e,gone,went")
	equal(t, strings.Join(must(p.Marked(ctx, m.Tree, m.Conflicts))(t), ","), "a,both")
	s.sh(`printf '<<<<<<< HEAD\n=======\n' > a; printf '>>>>>>> this-task\r\n' > both`)
	equal(t, strings.Join(must(p.Marked(ctx, s.freeze(ours).Tree, m.Conflicts))(t), ","), "both")
}

func TestAMergeTakesItsBaseAsGivenAndItsAttributesFromOurs(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	first, s := p.head(), p.claim("one")
	ours, base := p.sides(first, "echo ours > a", "echo dropped > dropped")
	theirs := p.commit("echo new > new")
	equal(t, p.since(ours, must(s.Merge(ctx, base, ours, theirs))(t).Tree), "A new")
	equal(t, p.since(theirs, must(s.Merge(ctx, ours, ours, theirs))(t).Tree), "")

	theirs = p.commit("echo '* merge=union' > .gitattributes; echo theirs > a")
	m := must(s.Merge(ctx, base, ours, theirs))(t)
	equal(t, p.since(ours, m.Tree), "A .gitattributes,M a,A new")
	equal(t, strings.Join(must(p.Marked(ctx, m.Tree, m.Conflicts))(t), ","), "a")

	unrelated := must(p.Commit(ctx, m.Tree, "Root"))(t)
	equal(t, errors.Is(errOf(s.Merge(ctx, "", ours, unrelated)), git.ErrUnrelated), true)
	equal(t, must(p.Landed(ctx, ours, unrelated))(t), false)
}

func TestASquashOrARebaseCountsAsLandedWhateverComesAfter(t *testing.T) {
	p := newProject(t)
	p.sh(`git checkout -qb next; echo two > a; git commit -qam t1; echo x > new; git add new; git commit -qm t2
		git checkout -q main; echo users > '둘 b'; git commit -qam users`)
	branch := must(p.Resolve(t.Context(), "next"))(t)
	const edit = "; echo later > a; git rm -q --ignore-unmatch new; git commit -qam later"
	for script, landed := range map[string]bool{
		"true":                   false,
		"git merge -q next -m m": true,
		"git merge --squash next; echo more > more; git add .; git commit -qm squash" + edit:   true,
		"git cherry-pick next~; echo later > a; git commit -qam later; git cherry-pick next":   true,
		"git cherry-pick next~; echo y > new; git add new; git commit -qm other" + edit:        false,
		"git cherry-pick next; echo three > a; git commit -qam other; git commit --amend -m m": false,
	} {
		p.sh("git checkout -q --detach main; " + script)
		if must(p.Landed(t.Context(), branch, p.head()))(t) != landed {
			t.Errorf("after %s, landed is not %t", script, landed)
		}
	}
}

func TestTouchedFindsEveryWayToChangeAProtectedPath(t *testing.T) {
	p := newProject(t)
	base := p.commit("mkdir -p ci/deep src; seq 30 > ci/deep/job; echo x > run.sh; echo x > src/mam.yaml")
	touched := func(from, to git.Hash) (string, string) {
		paths, digest, err := p.Touched(t.Context(), from, to, []string{"mam.yaml", "/ci/", "*.sh", "**/[!a]*.pem"})
		succeeds(t, err)
		return strings.Join(paths, ","), digest
	}
	other := p.commit("echo y > src/mam.yaml; touch src/x.sh cider a.pem")
	paths, digest := touched(base, other)
	equal(t, paths+digest, "")
	changed := p.commit("mv ci/deep/job job; touch MAM.yaml src/k.pem; chmod +x run.sh")
	paths, digest = touched(base, changed)
	equal(t, paths, "MAM.yaml,ci/deep/job,run.sh,src/k.pem")
	_, same := touched(other, p.commit("echo two > a"))
	equal(t, same, digest)
	for _, more := range []string{"chmod +x MAM.yaml", "chmod -x MAM.yaml; echo x > MAM.yaml"} {
		_, differs := touched(base, p.commit(more))
		equal(t, differs == digest, false)
	}
}
