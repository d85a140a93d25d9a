//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func TestWhatIsReadyInBeadsIsReadyInTheBacklog(t *testing.T) {
	w := onTmux(t)
	bd := func(args ...string) rig.Result {
		t.Helper()
		program := filepath.Join(os.Getenv("E2E_AGENTS"), "beads/bd")
		return w.Spawn(append([]string{program, "--no-daemon", "--actor", "tester"}, args...)...).Result().Exits(0)
	}
	create := func(name string, flags ...string) {
		t.Helper()
		bd(append([]string{"create", name, "--id", "shop-" + name}, flags...)...)
	}
	w.Spawn("git", "init", "-q").Result().Exits(0)
	bd("init", "--quiet", "--backend", "sqlite", "--prefix", "shop", "--skip-hooks", "--skip-merge-driver")
	create("schema")
	create("store", "--deps", "shop-schema", "--acceptance", "A cart survives a restart.")
	create("pay", "--type", "epic", "--deps", "shop-store")
	create("cards", "--deps", "parent-child:shop-pay")
	create("refunds", "--deps", "parent-child:shop-pay,shop-cards")
	create("audit", "--waits-for", "shop-pay")
	create("typo", "--deps", "discovered-from:shop-audit")
	create("later", "--defer", "2999-01-01")
	create("fallback", "--deps", "conditional-blocks:shop-store")

	// Each round imports another of bd's outputs, and closes in beads all that is ready.
	export, list := []string{"export"}, []string{"list", "--json", "--all", "--limit", "0"}
	var rounds []string
	for round := 0; ; round++ {
		w.OK("task", "import", w.Write("beads.out", bd([][]string{export, list}[round%2]...).Stdout))
		var inMam, inBeads []string
		for _, t := range rig.JSON[[]view.Task](w.World, "task", "list") {
			if t.Status == task.Ready {
				inMam = append(inMam, t.Title)
			}
		}
		ready := bd("ready", "--json", "--limit", "0")
		for _, bead := range rig.Decode[[]struct{ Title string }](ready) {
			if bead.Title != "pay" {
				inBeads = append(inBeads, bead.Title)
			}
		}
		slices.Sort(inMam)
		slices.Sort(inBeads)
		if !slices.Equal(inMam, inBeads) {
			t.Fatalf("after %q, ready are %q in mam, and %q in beads", rounds, inMam, inBeads)
		}
		if inMam == nil {
			break
		}
		w.OK("task", "import", w.Write("ready.json", ready.Stdout)).Exits(0, "0 added")
		for _, name := range inBeads {
			bd("close", "shop-"+name)
		}
		rounds = append(rounds, strings.Join(inMam, "+"))
	}
	if got := fmt.Sprint(rounds); got != "[schema+typo store cards refunds audit]" {
		t.Errorf("the rounds were %s", got)
	}
	w.OK("task", "show", "t1", "t2", "t3", "t4", "t5", "t6", "t7", "t8").Exits(0, "A cart survives a restart.")
	w.Run("task", "show", "t9").Exits(1)
}

func TestLandingClosesTheBeadsOfItsTasks(t *testing.T) {
	w := onTmux(t)
	program := filepath.Join(os.Getenv("E2E_AGENTS"), "beads/bd")
	bd := func(args ...string) rig.Result {
		t.Helper()
		return w.Spawn(append([]string{program, "--no-daemon", "--actor", "tester"}, args...)...).Result().Exits(0)
	}
	w.Write(filepath.Join(w.Home, ".gitconfig"), "[user]\nname = Tester\nemail = tester@example.invalid\n")
	w.expect("git init -qb main; git commit -q --allow-empty -m begin", "")
	bd("init", "--quiet", "--backend", "sqlite", "--prefix", "shop", "--skip-hooks", "--skip-merge-driver")
	for _, name := range []string{"after", "before", "blocked", "byhand", "gone", "later"} {
		bd("create", name, "--id", "shop-"+name, "--description",
			"@sh test -e "+name+" || touch "+name+"\n@say [VERDICT: PASS]")
	}
	bd("dep", "add", "shop-after", "shop-before")
	w.OK("task", "run", w.Write("beads.out", bd("export").Stdout), "--agent", "example", "--permissions", "auto",
		"--validate", "true")
	bd("close", "shop-byhand", "--reason", "mine")
	bd("dep", "add", "shop-blocked", "shop-later")
	bd("rename", "shop-gone", "shop-goner")
	closed := func(want string) {
		t.Helper()
		var got []string
		for line := range strings.Lines(w.Read(".beads/issues.jsonl")) {
			var bead struct {
				Title, Status string
				Reason        string `json:"close_reason"`
			}
			w.Must(json.Unmarshal([]byte(line), &bead))
			if bead.Status == "closed" {
				got = append(got, bead.Title+":"+strings.Fields(bead.Reason)[0])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("closed are %q, want %s", got, want)
		}
	}

	w.Run("task", "land", "t1", "t3", "t4", "t5").Exits(0, "To close shop-after, shop-before", "mam task tick")
	w.Run("task", "tick").Exits(1, "bd is not on PATH")
	closed("byhand:mine")
	w.Must(os.Symlink(program, filepath.Join(w.Mux.BinDir, "bd")))
	w.Run("task", "tick").Exits(1, "bd has left shop-blocked open", "bd finds no bead shop-gone")
	closed("after:Landed before:Landed byhand:mine")
	w.Run("task", "land", "--tick").Exits(0, "Closed shop-later, shop-blocked in beads")
	closed("after:Landed before:Landed blocked:Landed byhand:mine later:Landed")
}
