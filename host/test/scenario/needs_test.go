package scenario

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/top"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

// awaitNeed waits until `mam answer` lists a need of some kind.
func awaitNeed(w *rig.World, kind need.Kind) (n view.Need) {
	w.T.Helper()
	w.Await("a need of the kind "+string(kind), func() bool {
		needs := rig.JSON[[]view.Need](w, "answer")
		i := slices.IndexFunc(needs, func(n view.Need) bool { return n.Kind == kind })
		if i >= 0 {
			n = needs[i]
		}
		return i >= 0
	})
	return n
}

// announcements waits for a notice that holds some words, and returns all that the notify command has read.
func announcements(w *rig.World, told func() string, last string) (all []dispatch.Announcement) {
	w.T.Helper()
	w.Await("the notice of "+last, func() bool {
		so := told()
		return strings.Contains(so, last) && strings.HasSuffix(so, "\n")
	})
	for line := range strings.Lines(told()) {
		var a dispatch.Announcement
		w.Must(json.Unmarshal([]byte(line), &a))
		all = append(all, a)
	}
	return all
}

func TestADialogIsToldOnceThoughTheSupervisorIsKilledAndIsAnsweredFromAnyFolder(t *testing.T) {
	w := rig.OnTmux(t)
	const slowly = "touch sending; until test -e go; do sleep 0.05; done; tee -a told"
	w.Configure("notify_command: |\n  cd " + w.Dir + "; " + slowly)
	told, name, phone := func() string { return w.Read(w.Dir + "/told") }, w.Create(), w.In(w.Home)
	command := "rm -r " + strings.Repeat("a/long/path ", 50) + "and/the/end"
	id := w.Submit(name, "@ask "+command+"\n@ask "+command+"\n@sh "+rig.Bin+"/mam answer n3 allow 2>&1; true")
	w.Await("the notify command", func() bool {
		_, err := os.Stat(w.Dir + "/sending")
		return err == nil
	})
	w.EndForGood(w.Supervisor())
	w.Write(w.Dir+"/go", "")
	w.Await("the first notice", func() bool { return told() != "" })

	if n := awaitNeed(phone, need.Dialog); n.Detail != command || !slices.Contains(n.Choices, sdk.Deny) {
		t.Errorf("got %+v", n)
	}
	phone.Run("answer").Exits(0, command, "mam answer n1 allow", "attach "+name)
	if n := rig.JSON[top.Snapshot](w, "top").Needs; len(n) != 1 || n[0].ID != 1 || string(n[0].Job) != id {
		t.Errorf("top has %+v", n)
	}
	phone.Run("answer", "n1", "yes").Exits(1, "takes allow or deny")
	phone.OK("answer", "N1", "Allow")
	awaitNeed(phone, need.Dialog)
	phone.Run("answer", "n1", "allow").Exits(1, "has been answered")
	w.Await("the second notice", func() bool { return strings.Contains(told(), "mam answer n2") })
	phone.OK("answer", "n2", "allow")
	w.Run("job", "wait", id).Exits(0, "answered n1", "answered n2", "is for the user alone")

	all := announcements(w, told, `"event":"completed"`)
	if len(all) != 3 || all[0].Answer != "mam answer n1 allow" || all[1].Need.Detail != command ||
		!strings.Contains(all[1].Text, "cut short") {
		t.Errorf("told:\n%s", told())
	}
}

func TestARunTellsOnlyOfItsNeedsAndItsEndAndItsReviewerIsShownWhatWasSaid(t *testing.T) {
	p := newProject(rig.OnTmux(t), `
		t1:implement:1) hold go; echo '*.key' > .worktreeinclude;;
		t2:review:*) echo '[VERDICT: NOT PASS]';;`)
	told, phone := notified(p.World), p.In(p.Home)
	p.add("One")
	p.run("--detach", "--max-loop", "1").Exits(0)
	p.awaitStep("t1:implement:1")
	step := string(p.Session("t1-creator").JobID)
	phone.OK("job", "say", step, "keep", "the old flag")
	p.let("go")
	paused := awaitNeed(phone, need.Paused)
	if paused.Task != 1 || !strings.Contains(paused.Detail, ".worktreeinclude") {
		t.Errorf("got %+v", paused)
	}
	p.Run("job", "show", step).Exits(0, "completed", "You said   keep the old flag\n")
	p.told("t1:review:1", "by the person", "keep the old flag")
	p.add("Two")
	failed := awaitNeed(phone, need.Failed)
	phone.OK("answer", paused.ID.String(), "allow")

	// No command is typed from here on, and no job is open.
	all := announcements(p.World, told, "run_ended")
	if end := all[len(all)-1].Run; len(all) != 3 || all[1].Answer != failed.Answers[0] ||
		end.Outcome != "failed" || end.Counts[task.Merged] != 1 || end.Counts[task.Failed] != 1 {
		t.Errorf("told:\n%s", told())
	}
}

func TestTheManualsRecipesPassAnAgentsWordsOnAsText(t *testing.T) {
	w := rig.OnTmux(t)
	pushed := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		pushed <- r.Method + " " + r.URL.Path + " " + string(body)
	}))
	defer server.Close()
	// The desktop's programs need a desktop, so these record what they are given.
	tools := w.Mkdir(w.Dir, "tools")
	for _, program := range []string{"notify-send", "osascript"} {
		w.Write(tools+"/"+program, "#!/bin/sh\nprintf '%s\\n' \"$@\" > \"$0.new\"; mv \"$0.new\" \"$0.got\"\n")
		w.Must(os.Chmod(tools+"/"+program, 0o700))
	}
	w = w.With("PATH=" + tools + ":" + w.Mux.BinDir + ":/usr/bin:/bin")

	const words = `@/etc/hostname $(touch owned) "; <b>&\n 한글`
	line := func(id need.ID) string {
		return "human (question): " + words + " → mam answer " + id.String() + ` "..."`
	}
	recipes := regexp.MustCompile("(?s)```yaml\n(.*?)```").
		FindAllStringSubmatch(pages(t)["docs/guides/answer-from-anywhere.md"], -1)
	if len(recipes) != 3 {
		t.Fatalf("the page has %d recipes", len(recipes))
	}
	ask := func(recipe []string) string {
		config := strings.ReplaceAll(recipe[1], "https://ntfy.sh", server.URL)
		if strings.Contains(config, "https:") {
			t.Fatalf("it would leave this machine: %s", config)
		}
		w.Configure(config)
		id := w.Submit("human", "a test")
		w.OK("report", ".mam/jobs/"+id, "question", "--detail", words)
		return id
	}

	w.OK("job", "cancel", ask(recipes[0]))
	ask(recipes[1])
	escaped := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(line(4))
	w.Await("notify-send", func() bool { return w.Read(tools+"/notify-send.got") == "--\nmam\n"+escaped+"\n" })
	ask(recipes[2])
	w.Await("osascript", func() bool {
		return strings.HasSuffix(w.Read(tools+"/osascript.got"), "end run\n--\n"+line(6)+"\n")
	})
	// Notices go in order, so the first job's are all out: its two needs, and not its ending.
	if len(pushed) != 2 || !strings.Contains(<-pushed, "a test") || <-pushed != "POST /YOUR-TOPIC "+line(2) {
		t.Errorf("the phone got something else")
	}
}
