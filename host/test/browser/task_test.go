package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// fileNamed selects a file of the diff.
func fileNamed(path string) string { return fmt.Sprintf(".file[data-new-path=%q]", path) }

// commentBelow selects the box below a line of a file's new side.
func commentBelow(path string, line int) string {
	return fmt.Sprintf(`%s [data-n="%d"] + .comment`, fileNamed(path), line)
}

// commentOnLine clicks a line of a file's new side, on a task's page, and writes on it.
func (b *tab) commentOnLine(path string, line int, words string) {
	b.site.T.Helper()
	b.click(fmt.Sprintf(`%s [data-n="%d"]`, fileNamed(path), line))
	b.write(commentBelow(path, line)+" textarea", words)
}

// sendBack sends the comments on a task's page as a rework.
func (b *tab) sendBack() {
	b.site.T.Helper()
	b.click("#rework button.primary")
	b.sees("#toasts", "is sent back")
}

func TestCommentsOutlastARefreshAndARestartAndReachTheCreator(t *testing.T) {
	s := newSite(t, `
		t1:implement:1) if grep -q 'On line' "$brief"; then sed 's/0.2/rate/' cart.py > new; mv new cart.py; else
			sed 's/return total/return total * 0.2/' cart.py > new; mv new cart.py; seq 700 > long; touch red; fi;;
		t1:repair:2) rm red;;
		t1:review:2) echo 'The **rate** is a guess.'; echo '[VERDICT: NOT PASS]';;
		t1:fix:3) echo 'The rate is 20%.' > notes; echo 'Wrote it down.';;`)
	s.sh(`{ seq 9 | sed 's/^/# /'; printf 'def tax(total):\n    return total\n'; } > cart.py
		git add .; git commit -qm cart`)
	s.add("Add tax", "Carts lack `tax`.")
	s.add("Show tax", "", "--after", "t1", "--hold")
	s.run().Exits(0)
	b := s.open("tasks/t1")
	b.sees("#about", "Needed by", "Show tax")
	s.Await("colours, which a busy machine may leave out", func() bool {
		b.reload()
		return eval[bool](b, "document.querySelector('.add .hk')?.textContent == 'return'")
	})
	b.sees(".add mark", "* 0.2")
	b.click(".fold:has(.turns) > summary")
	b.sees(".turns summary", "gate", "failed")
	b.click(".turns .fold:has(strong) > summary")
	b.sees(".turns .markdown", "The rate is a guess.")

	// By key on a removed line, and by click on an added one, a folded file's and one outside the hunks.
	b.press("]jjjjc")
	b.focuses(".del + .comment textarea")
	b.press("Why?" + kb.Escape)
	b.focuses(".del")
	b.commentOnLine("cart.py", 11, "Name the rate")
	b.commentOnLine("notes", 1, "A second thought")
	b.click(commentBelow("notes", 1) + " [name=delete]")
	b.click(fileNamed("long") + " [data-load]")
	b.commentOnLine("long", 650, "너무 길다")
	b.click(fileNamed("cart.py") + " [data-load]")
	b.commentOnLine("cart.py", 1, "Half a th")
	b.write("#words", "And test it.")
	kept := func() {
		t.Helper()
		b.holds(".del + .comment textarea", "Why?")
		b.holds(commentBelow("cart.py", 11)+" textarea", "Name the rate")
		b.holds(commentBelow("long", 650)+" textarea", "너무 길다")
		b.holds(commentBelow("cart.py", 1)+" textarea", "Half a th")
		b.holds("#words", "And test it.")
		b.seesNo(commentBelow("notes", 1))
	}
	b.reload()
	kept()

	// News does not take the focus from a comment, and a rework that reaches no server takes nothing.
	b.click(commentBelow("cart.py", 1) + " textarea")
	s.OK("task", "edit", "t2", "--title", "Print tax")
	b.sees("#about", "Print tax")
	b.focuses(commentBelow("cart.py", 1) + " textarea")
	s.stopServing()
	b.click("#rework button.primary")
	b.sees("#toasts", "did not answer")
	s.serve()
	b.reload()
	kept()

	b.sendBack()
	b.seesNo(".comment")
	b.reload()
	b.holds("#words", "")
	b.seesNo(".comment")
	b.sees("#words-1", "You sent it back", "And test it.")
	s.run().Exits(0)
	brief := strings.ReplaceAll(s.brief("t1:implement:1"), "\n> ", "\n")
	for _, want := range []string{
		"And test it.", "On line 11 of `cart.py`, as of commit", "```\n    return total * 0.2\n```\nName the rate",
		"removed:\n```\n    return total\n```\nWhy?", "```\n650\n```\n너무 길다", "```\n# 1\n```\nHalf a th",
	} {
		if !strings.Contains(brief, want) || strings.Contains(brief, "second thought") {
			t.Errorf("the brief lacks %q, or has a deleted comment:\n%s", want, brief)
		}
	}
	b.sees(".patch", "Rework 1", "return total * rate")
	b.sees(".patch", "Merged", "The rate is 20%.")
	b.sees("#story", "Attempt 2", "Attempt 1")
	b.commentOnLine("cart.py", 11, "Where does `rate` come from?")
	b.look("task")
}

func TestACommentStaysOnItsLineOrIsCalledOutdated(t *testing.T) {
	s := newSite(t, `
		t1:implement:1) if test -e $dir/again; then hold go; printf 'new\none\n' > a; else echo one > a; touch red; fi
			echo same > b;;`)
	s.add("Two files", "")
	s.run("--max-loop", "1").Exits(6)
	b := s.open("tasks/t1")
	b.sees(".turns .markdown", "exit")
	b.sees(".patch", "Not merged")
	b.commentOnLine("a", 1, "About one")
	b.commentOnLine("b", 1, "About same")
	b.look("task-failed")

	s.let("again")
	s.OK("task", "retry", "t1")
	s.run("--detach").Exits(0)
	b.sees("#why-not", "t1 is working")
	b.await("document.querySelector('#rework button.primary').disabled")
	s.let("go")
	b.sees(".patch", "Merged", "new")
	b.holds(commentBelow("b", 1)+" textarea", "About same")
	b.seesNo(fileNamed("a") + " .comment")
	b.sees("#outdated .comment", "a:1", "one")
	b.look("task-outdated")
	s.Run("task", "wait").Exits(0)
	b.sendBack()
	b.sees("#words-1", "About one", "About same")
	b.seesNo(".comment")
}

func TestAgentsTextStaysTextAndAHugeDiffIsFolded(t *testing.T) {
	s := newSite(t, `
		t1:implement:1) printf '</ins><script>document.title="run"</script>\342\200\256\033[2J' > '<img src=x>.html'
			printf 'a\0b' > blob; head -c 5000000 /dev/zero | tr '\0' '(' > line.js
			mkdir many; (cd many; seq 600 | split -l1 -a3)
			printf '<img src=x onerror=alert(1)> ![p](picture.png) [go](javascript:alert(1)) \033[31mred\n';;`)
	s.add("<i>Odd</i>", "<style>* { display: none }</style>")
	s.run().Exits(0)
	b := s.open("tasks/t1")
	b.sees("h1", "<i>Odd</i>")
	b.sees("#goal", "<style>* { display: none }</style>")
	b.sees("#summary", "<img src=x onerror=alert(1)> p (image: picture.png) go (javascript:alert(1)) red")
	b.commentOnLine("<img src=x>.html", 1, "<b>bold</b>")
	b.sees(".file", "<img src=x>.html", `</ins><script>document.title="run"</script>‹U+202E›‹U+001B›[2J`)
	b.sees("#placed", "<img src=x>.html:1", "<b>bold</b>")
	b.await("!document.querySelector('main :is(img, script, style, i, [style], .markdown a)')")

	b.sees(fileNamed("blob"), "binary")
	b.sees(fileNamed("line.js"), "too large", "task diff t1")
	b.sees(".patch .notice", "103 more files", "task diff t1")
	b.click(fileNamed("many/xaqa") + " [data-load]")
	b.sees(fileNamed("many/xaqa")+" ins", "417")
	b.look("task-huge")
}
