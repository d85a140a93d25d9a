package agy

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/sqlite"
)

// Purge implements [sdk.Adapter]. agy has no delete command. Sub-agents go
// first, since only their parent's records lead to them.
func (Adapter) Purge(ctx context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.PurgePlan, error) {
	x, err := indexFor(home, req.ID)
	if err != nil {
		return sdk.PurgePlan{}, err
	}
	f, err := x.family(ctx, lower(req.ID))
	if err != nil {
		return sdk.PurgePlan{}, err
	}
	forks, err := x.forks(ctx, f.ids[0])
	if err != nil {
		return sdk.PurgePlan{}, err
	}
	plan := sdk.PurgePlan{Subagents: f.ids[1:], Copies: forks, Shared: sqlite.Files(x.path(summaries))}
	leave := func(path, reason string) {
		plan.Residue = append(plan.Residue, sdk.Residue{Path: x.path(path), Reason: reason})
	}
	for _, id := range slices.Backward(f.ids) {
		for _, e := range x.entries(id, kinds...) {
			if e.kind == lockFile && slices.ContainsFunc(req.Processes, func(p sdk.Process) bool {
				return slices.Contains(p.OpenFiles, x.path(e.path))
			}) {
				leave(e.path, "a live process has it open")
				continue
			}
			plan.Steps = append(plan.Steps, sdk.Step{Root: homeRoot, Path: e.path, What: e.what})
		}
	}
	for _, id := range f.unproven {
		for _, e := range x.entries(id, kinds...) {
			leave(e.path, "it is listed as a sub-agent, but has no record that confirms it: purge "+string(id)+
				" by its own id")
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(x.unlisted)) {
		leave(folder, fmt.Sprintf("mam cannot look inside: %v", x.unlisted[folder]))
	}
	for _, name := range []string{"history.jsonl", "cache", "log", "worktrees"} {
		if _, err := os.Lstat(x.path(name)); !record.Absent(err) {
			plan.Shared = append(plan.Shared, x.path(name))
		}
	}
	return plan, nil
}
