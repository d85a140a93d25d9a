package browser

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// newNight is a run that is still open in the morning. t1 to t5 are merged, t6 is paused on a protected path, t7 has
// failed, t9 asks a question, and t10 and t11 are under way until the site lets "t10" and "t11".
func newNight(t *testing.T) *site {
	s := newSite(t, `
		t1:review:1) echo '- **[BLOCKER]** Nothing calls the limiter: see app/auth.py.'; echo '[VERDICT: NOT PASS]';;
		t1:review:2) echo '- **[REMARK]** The limiter never forgets a key.'; echo '[VERDICT: PASS]';;
		t1:fix:2) cp -R $dir/t1-fix/app .; cat $dir/t1-fix/said.md;;
		t1:implement:1) if test -e app/limits.py; then echo '# Keys expire.' >> app/limits.py
			else cp -R $dir/t1-implement/app .; cat $dir/t1-implement/said.md; fi;;
		t[2356]:implement:1) cp -R $dir/$task-implement/. .;;
		t4:implement:1) rm app/export_v1.py tests/test_export_v1.py;;
		t7:review:*) echo '- **[BLOCKER]** Everyone is logged out by the deploy.'; echo '[VERDICT: NOT PASS]';;
		t10:implement:1) hold t10; echo 'CREATE INDEX ON orders (created_at);' > index.sql;;
		t11:review:1) hold t11; echo '[VERDICT: PASS]';;`)
	files, err := txtar.ParseFile("testdata/night.txtar")
	s.Must(err)
	for _, file := range files.Files {
		s.Write(filepath.Join(s.Dir, file.Name), string(file.Data))
	}
	s.sh("cp -R ../base/. . && git add . && git commit -qm 'Open the shop'")
	// The gate fails once, when it first sees t5's work.
	gate := s.Write(s.Dir+"/gate.sh", `[ "$MAM_TASK_ID" != t5 ] || ! mkdir "$HOME/flaked" || `+
		`{ echo 'FAILED tests/test_invoice.py::test_total - TimeoutError'; exit 1; }; echo '14 passed'`)
	s.Configure("protected: ['.github/**']\nvalidate: sh " + gate + "\n" +
		"agents: {builder: {plugin: example}, checker: {plugin: example}}\n")
	s.add("Rate-limit the login endpoint", "Allow five attempts a minute, and answer 429 after that.",
		"--acceptance", "A sixth attempt within a minute is refused, even with the right password.")
	s.add("Send Retry-After with throttled responses", "", "--after", "t1")
	s.add("Paginate GET /orders with a cursor", "")
	s.add("Drop the v1 CSV export", "")
	s.add("Round VAT once, on the invoice total", "")
	s.add("Run the tests on Python 3.14 too", "")
	s.add("Move sessions from cookies to Redis", "")
	s.add("Expire idle sessions after 30 minutes", "", "--after", "t7")
	s.add("Email a receipt for each order",
		"@question Should receipts go through the existing SES account, or the new Postmark one?")
	s.add("Index orders by creation time", "")
	s.add("Verify the signatures of payment webhooks", "")
	s.add("Document pagination in the README", "", "--after", "t3,t10")
	s.add("Upgrade to PostgreSQL 18", "", "--hold")
	s.OK("task", "run", "--agent", "builder", "--reviewer", "checker", "--permissions", "auto", "--parallel", "4",
		"--max-loop", "2", "--detach")
	for i, status := range []task.Status{
		task.Merged, task.Merged, task.Merged, task.Merged, task.Merged, task.Paused, task.Failed, task.Waiting,
		task.Working, task.Working, task.Reviewing,
	} {
		s.awaitStatus(task.ID(i+1), status)
	}
	s.needOf(9)
	return s
}

// needOf waits for a task's need, and returns the selector of its card.
func (s *site) needOf(id task.ID) string {
	s.T.Helper()
	var found need.ID
	s.Await("the need of "+id.String(), func() bool {
		for _, n := range rig.JSON[[]view.Need](s.World, "answer") {
			if n.Task == id {
				found = n.ID
			}
		}
		return found != 0
	})
	return "#need-" + found.String()
}
