package scenario

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/ghtest"
)

// hosted is a project whose origin is acme/shop, on a stand-in for GitHub.
type hosted struct {
	project
	github *ghtest.Server
	// bare begins a git command in the repository there.
	bare string
}

func newHosted(t *testing.T, cases string) hosted {
	w := rig.OnTmux(t)
	gh, err := exec.LookPath("gh")
	if err != nil {
		t.Fatal("gh is not on PATH: `make test` installs it")
	}
	w.Must(os.Symlink(gh, w.Mux.BinDir+"/gh"))
	github := ghtest.Start(t, w.Mkdir(w.Dir, "hosted"))
	p := newProject(w.With(append(github.Environ, "GH_TOKEN="+ghtest.Token)...), cases)
	p.sh("git init -q --bare -b main " + w.Dir + "/hosted/acme/shop.git")
	return hosted{p, github, "git -C " + w.Dir + "/hosted/acme/shop.git "}
}

const (
	addOrigin = "git remote add origin http://" + ghtest.Host + "/acme/shop.git; "
	gitLogin  = "git config --global credential.helper '!f() { echo username=u; echo password=" +
		ghtest.Token + "; }; f'; "
)

// elsewhere runs a script in a colleague's fresh clone.
func (h hosted) elsewhere(script string) string {
	h.T.Helper()
	return h.sh("cd $(mktemp -d); git clone -q http://" + ghtest.Host + "/acme/shop.git .; " + script)
}

func (h hosted) expectRequests(n int) ghtest.Request {
	h.T.Helper()
	all := h.github.Requests()
	if len(all) != n {
		h.T.Fatalf("want %d pull requests, got %+v", n, all)
	}
	return all[n-1]
}

func (h hosted) expectClosed(r ghtest.Request, want ...string) {
	h.T.Helper()
	closing := regexp.MustCompile(`(?i)\b(close|fix|resolve)\w*:? +\S*(#|/issues/)\d+`)
	if got := closing.FindAllString(r.Title+"\n"+r.Body, -1); !slices.Equal(got, want) {
		h.T.Errorf("the request says %q, want %q:\n%s\n%s", got, want, r.Title, r.Body)
	}
}

func TestAPullRequestIsOpenedAndKeptUpToDate(t *testing.T) {
	h := newHosted(t, `t1:review:1) echo '- **[REMARK]** this also fixes #77'; echo '[VERDICT: PASS]';;`)
	var issues []string
	for i, repository := range []string{"acme/shop", "Acme/Lib", "acme/shop"} {
		issues = append(issues, fmt.Sprintf(`{"number":%d,"title":%q,"body":"@sh sh %s","labels":[{"name":"mam"}],`+
			`"url":"http://%s/%s/issues/%[1]d"}`, i+11, []string{"One", "Two, which closes #78", "Three"}[i], h.script,
			ghtest.Host, repository))
	}
	h.OK("task", "import", h.Write(h.Dir+"/issues.json", "["+strings.Join(issues, ",")+"]"), "--label", "mam")
	h.OK("task", "hold", "t3")
	h.run().Exits(0)

	pr := []string{"task", "land", "--pr"}
	onlyGit := h.Mkdir(h.Dir, "only-git")
	h.sh("ln -s $(command -v git) " + onlyGit)
	h.With("PATH="+onlyGit).Run(pr...).Exits(1, "needs gh")
	h.Run(pr...).Exits(1, "has no remote")
	h.sh(addOrigin)
	h.With("GH_TOKEN=").Run(pr...).Exits(1, "gh auth")
	h.With("GH_TOKEN=stale").Run(pr...).Exits(1, "Bad credentials", "gh auth")
	h.Run(pr...).Exits(1, "cannot read the remote origin", "gh auth setup-git")
	asked := atTerminal(t, h.World, pr...)
	asked.sees("Username for")
	asked.press("u", "Enter")
	asked.sees("Password for")
	asked.press(ghtest.Token, "Enter")
	asked.sees("origin has no branch main", "exit 1")
	h.sh(gitLogin + "git push -qu origin main; git commit -q --allow-empty -m Private; git tag -am v1 v1 main^")
	h.Run(pr...).Exits(1, "main has commits that origin/main lacks", "git push -u origin main`")
	h.sh("git reset -q --hard origin/main; git config push.followTags true")
	h.land("[t1] []", "t1", "--branch", "unpushed")
	h.sh("printf '#!/bin/sh\\necho a secret; exit 1' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push")
	h.Run(pr...).Exits(1, "a secret")
	h.expect("rm .git/hooks/pre-push; "+h.bare+"for-each-ref --format='%(refname)'", "refs/heads/main")

	opened := h.land("[t1 t2] []", "--pr")
	first := h.expectRequests(1)
	h.expectClosed(first, "Closes #11", "Closes acme/lib#12")
	if opened.Request != first.URL || first.Head != "acme:"+opened.Branch ||
		!strings.Contains(first.Body, "| t1 | One |") {
		t.Errorf("%+v has opened %+v", opened, first)
	}
	h.expect(h.bare+"for-each-ref --format='%(objectname)'", h.sh("git rev-parse main mam/next"))

	// A person writes in it and pushes to it, and the tasks change.
	h.github.Change(1, func(r *ghtest.Request) { r.Title, r.Body = "Mine", "Look at this.\n\n"+r.Body })
	theirs := h.elsewhere("git switch -q " + opened.Branch + "; touch theirs; git add .; git commit -qm Theirs; " +
		"git push -q; git rev-parse HEAD")
	h.OK("task", "revert", "t2")
	h.OK("task", "release", "t3")
	h.run().Exits(0)
	h.Run(pr...).Exits(0, "Their commits are kept", "Updated the pull request", first.URL)
	h.expect(h.bare+"merge-base --is-ancestor "+theirs+" "+opened.Branch+"; "+
		h.bare+"ls-tree --name-only "+opened.Branch, ".gitignore\nshared\nt1\nt3\ntheirs")
	updated := h.expectRequests(1)
	h.expectClosed(updated, "Closes #11", "Closes #13")
	if updated.Title != "Mine" || !strings.HasPrefix(updated.Body, "Look at this.") {
		t.Errorf("a person's words are lost from %+v", updated)
	}
	h.land("[t3] []", "t3", "--pr")
	pushed := h.sh(h.bare + "rev-parse " + opened.Branch)
	h.github.Change(1, func(r *ghtest.Request) { r.Body = strings.Replace(r.Body, "<!-- /mam -->", "A footnote", 1) })
	h.land("[t3] []", "t3", "--pr")
	if body := h.expectRequests(1).Body; !strings.Contains(body, "A footnote") {
		t.Errorf("words in the place of mam's mark are lost from %s", body)
	}
	h.expect(h.bare+"rev-parse "+opened.Branch+"; "+h.bare+"ls-tree --name-only "+opened.Branch,
		pushed+"\n.gitignore\nshared\nt3\ntheirs")

	theirs = h.elsewhere("git switch -q " + opened.Branch + "; echo other > t1; git add .; git commit -qm Clash; " +
		"git push -q; git rev-parse HEAD")
	h.Run(pr...).Exits(1, "nothing was pushed", "conflict with the tasks in t1")
	h.elsewhere("git push -q origin main:taken")
	h.Run("task", "land", "--pr", "--branch", "taken").Exits(1, "that mam has not pushed")
	h.expect(h.bare+"rev-parse "+opened.Branch+" taken", theirs+"\n"+h.sh("git rev-parse main"))
	h.github.Change(1, func(r *ghtest.Request) { r.State = "closed" })
	h.land("[t3] []", "t3", "--pr")
	h.expectClosed(h.expectRequests(2), "Closes #13")
}

func TestARequestFromAForkGoesUpstreamAndPublishesNothingElse(t *testing.T) {
	h := newHosted(t, "")
	h.sh(gitLogin + "git init -q --bare -b main " + h.Dir + "/hosted/me/shop.git; " +
		"git remote add origin http://" + ghtest.Host + "/me/shop.git; " +
		"git remote add upstream http://" + ghtest.Host + "/acme/shop.git; git push -q upstream main; " +
		"git commit -q --allow-empty -m 'Only in my fork'; git push -qu origin main")
	h.add("One")
	h.run().Exits(0)
	h.Run("task", "land", "--pr").Exits(1, "main has commits that upstream/main lacks")
	h.sh("git push -q upstream main")
	opened := h.land("[t1] []", "--pr")
	if r := h.expectRequests(1); r.Head != "me:"+opened.Branch || !strings.Contains(r.URL, "/acme/shop/") {
		t.Errorf("the request is %+v", r)
	}
	h.expect(h.bare+"for-each-ref --format='%(refname)'", "refs/heads/main")
}

func TestAfterAPullRequestIsMergedTheBacklogCarriesOn(t *testing.T) {
	for name, merge := range map[string]string{
		"merge":  "git merge -q --no-ff --no-edit origin/work",
		"rebase": "git rebase -q main origin/work >&2; git branch -f main; git switch -q main",
		"squash": "git merge -q --squash origin/work >&2; git commit -qm Squashed",
	} {
		t.Run(name, func(t *testing.T) {
			h := newHosted(t, "")
			h.sh(addOrigin + gitLogin + "git push -qu origin main")
			mergeRequest := func(number int) {
				commit := h.elsewhere(fmt.Sprintf("touch other%d; git add .; git commit -qm Other; %s; git push -q; "+
					"git rev-parse HEAD", number, merge))
				h.github.Change(number, func(r *ghtest.Request) {
					r.State, r.MergedAt, r.MergeCommit = "closed", "2030-01-01T00:00:00Z", commit
				})
			}
			h.add("One")
			h.add("Two")
			h.run().Exits(0)
			h.land("[t1 t2] []", "--pr", "--branch", "work")
			mergeRequest(1)
			h.OK("task", "revert", "t1")
			h.Run("task", "land", "--pr").Exits(1, "is merged, and main lacks that")
			h.sh("git pull -q")
			h.add("Three")
			h.run().Exits(0)
			h.land("[t3] [t1]", "--pr")
			if second := h.expectRequests(2); second.Title != `2 tasks: Three, Revert "One"` {
				t.Errorf("the second request is %+v", second)
			}
			mergeRequest(2)
			h.sh("git pull -q")
			h.land("[] []", "--pr")
			h.add("Four")
			h.run().Exits(0)
			h.expect("git rev-parse mam/next^; ls", h.sh("git rev-parse main")+"\nother1\nother2\nshared\nt2\nt3")
		})
	}
}
