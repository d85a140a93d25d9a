package git_test

import (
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
	equal(t, strings.Join(m.Conflicts, ","), "a,bin,both,d,e,gone,went")
	equal(t, strings.Join(must(p.Marked(ctx, m.Tree, m.Conflicts))(t), ","), "a,both")
	s.sh(`printf '<<<<<<< HEAD\n=======\n' > a; printf '>>>>>>> this-task\r\n' > both`)
	equal(t, strings.Join(must(p.Marked(ctx, s.freeze(ours).Tree, m.Conflicts))(t), ","), "both")
}
