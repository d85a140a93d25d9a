package planfile

import (
	"fmt"
	"strings"
	"testing"
)

// The bd-* fixtures are what bd 0.49.6 printed, and gh-list.json is what gh 2.102.0 did.

func TestAnExportOfBeadsKeepsItsOrderAndHoldsWhatMamCannotWaitFor(t *testing.T) {
	batch := read(t, fixture(t, "bd-export.jsonl"))
	wantGraph(t, batch, Beads,
		"Search | its status in beads is in_progress",
		"Take cards < Store carts",
		"Dark mode | shop-later is deferred until 2999-01-01",
		"Announce it < Give refunds < Take cards",
		"Use files instead | it is to be done only if shop-store fails",
		"Give refunds < Store carts < Take cards",
		"Audit payments < Give refunds < Take cards",
		"Store carts",
		"Add tax | it waits for external:books:rates, in another project",
		"Fix a typo")
	d := titled(t, batch, "Store carts")
	wantSpec(t, d, "Keep carts in SQLite.\n\nDesign:\n\nOne table.\n\nNotes:\n\nMind the locks.",
		"A cart survives a restart.")
	if d.Priority != 0 || d.Place.Line != 11 || d.Unvetted {
		t.Errorf("got %+v", d)
	}
}

func TestTheAnswersOfBdAreReadWithOrWithoutTheirEnvelope(t *testing.T) {
	for _, form := range []string{"%s", `{"schema_version": 1, "data": %s}`} {
		answer := func(name string) string { return fmt.Sprintf(form, fixture(t, name)) }
		wantGraph(t, read(t, answer("bd-list.json"), "backend"), Beads,
			"Store carts < ?shop-schema", "Take cards < Store carts")
		wantGraph(t, read(t, answer("bd-show.json")), Beads, "Store carts")
		ready := read(t, answer("bd-ready.json"))
		wantGraph(t, ready, Beads, "Store carts", "Fix a typo", "Add tax")
		if d := ready.Drafts[0]; d.Place.Line != 2 || d.Key != "beads:shop-store" {
			t.Errorf("got %+v", d)
		}
	}
}

// beads writes an export, from lines of an id, a type, a status, and edges as kind=target.
func beads(lines ...string) string {
	var export strings.Builder
	for _, line := range lines {
		words := strings.Fields(line)
		var edges []string
		for _, edge := range words[3:] {
			kind, target, _ := strings.Cut(edge, "=")
			kind, gate, _ := strings.Cut(kind, "/")
			edges = append(edges, fmt.Sprintf(`{"type":%q,"depends_on_id":%q,"metadata":%q}`,
				kind, target, `{"gate":"`+gate+`"}`))
		}
		fmt.Fprintf(&export, `{"id":%q,"title":%[1]q,"issue_type":%q,"status":%q,"dependencies":[%s]}`+"\n",
			words[0], words[1], words[2], strings.Join(edges, ","))
	}
	return export.String()
}

func TestGroupsAndGatesOfBeads(t *testing.T) {
	wantGraph(t, read(t, `{"_type":"memory","key":"k"}`+"\n"+beads(
		"first task open related=nowhere",
		"outer epic open blocks=first",
		"inner epic open parent-child=outer",
		"leaf chore open parent-child=inner",
		"shut task closed parent-child=inner blocks=nowhere",
		"next task open blocks=outer",
		"any task open waits-for/any-children=inner",
		"empty epic open",
		"vote decision open",
		"stuck own-type open blocks=empty blocks=vote",
		"ended epic closed blocks=first",
		"rest task open parent-child=ended",
		"free task open blocks=ended",
		"someday epic deferred",
		"part task open parent-child=someday",
		"step task open parent-child=first",
	)), Beads, "first", "leaf < first", "next < leaf", "any", "stuck < !empty < !vote", "rest", "free",
		"part | it is part of someday, which is deferred", "step")
}

func TestAnEdgeBetweenTwoHugeEpicsIsRefused(t *testing.T) {
	lines := []string{"a epic open", "b epic open blocks=a"}
	for i := range 1001 {
		lines = append(lines, fmt.Sprint("a", i, " task open parent-child=a"),
			fmt.Sprint("b", i, " task open parent-child=b"))
	}
	_, err := reader().File("plan", []byte(beads(lines...)))
	wantError(t, err, "at most 1000000 dependencies")
}

func TestIssuesAreUnvettedUnlessALabelChoseThem(t *testing.T) {
	const books = "Add tax < !https://github.com/acme/books/issues/2"
	all, chosen := read(t, fixture(t, "gh-list.json")), read(t, fixture(t, "gh-list.json"), "MAM")
	wantGraph(t, all, GitHub, "Store carts", "Take cards < Store carts", "Run my script",
		"Give refunds < Run my script", "Payments < Take cards", books)
	wantGraph(t, chosen, GitHub, "Store carts", "Take cards < Store carts",
		"Give refunds < !Run my script", "Payments < Take cards", books)
	wantSpec(t, all.Drafts[0], "Keep carts in SQLite.\n\nThis is issue https://github.com/acme/shop/issues/2",
		"- [ ] A cart survives a restart.")
	if !all.Drafts[0].Unvetted || chosen.Drafts[0].Unvetted {
		t.Errorf("without a label %+v, and with one %+v", all.Drafts[0], chosen.Drafts[0])
	}
}

func TestBlockersWithoutAnAddressAreInTheIssuesRepository(t *testing.T) {
	wantGraph(t, read(t, `[
		{"number":12,"title":"B","body":"","url":"u/12","blockedBy":{"nodes":[{"number":1}],"totalCount":51}},
		{"number":2,"title":"Closed","body":"","url":"u/2","state":"CLOSED"},
		{"number":1,"title":"A","body":"","url":"u/1"}]`),
		GitHub, "A", "B < A | it comes after more issues than gh has listed")
}
