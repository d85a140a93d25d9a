package adaptertest

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mam.local/mam/sdk"
)

func checkScreens(t *trial) {
	for _, name := range slices.Sorted(maps.Keys(t.fixture.Screens)) {
		seen, err := t.plugin.Observe(t.ctx, t.home, []sdk.Pane{{Screen: t.fixture.Screens[name]}})
		t.must(err)
		stem := strings.ToLower(strings.TrimSuffix(name, path.Ext(name)))
		state, _, _ := strings.Cut(stem, "-")
		o, drafted := seen[0], strings.Contains(stem, "draft")
		switch typed := strings.TrimSpace(o.Box.Text); {
		case !slices.Contains(sdk.States(), sdk.State(state)):
			t.expect(false, "screens/%s is misnamed: %s is no state, unlike %s", name, state, sdk.States())
		case o.State != sdk.State(state):
			why := cmp.Or(o.Why.Rule, "(no reason given)")
			if o.Why.Matched != "" {
				why += fmt.Sprintf(", which matches %.200q", o.Why.Matched)
			}
			t.expect(false, "screens/%s is taken as %s, by: %s", name, o.State, why)
		case o.State != sdk.StateIdle:
		case !o.Box.Readable:
			t.expect(false, "screens/%s is idle, but its input box is not read, so no job would be typed", name)
		case drafted:
			t.expect(typed != "", "screens/%s is named for a draft, but its input box is read as empty", name)
		default:
			t.expect(typed == "", "screens/%s is read as holding the draft %.80q: if it does, put draft in its name",
				name, typed)
		}
	}
}
