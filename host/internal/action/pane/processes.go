package pane

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/sdk"
	"mam.local/mam/sdk/folders"
)

func processes(infos []proc.Info) []sdk.Process {
	list := make([]sdk.Process, len(infos))
	for i, p := range infos {
		list[i] = sdk.Process{PID: p.PID, Parent: p.Parent, Started: p.Started, Argv: p.Argv(), Terminal: p.Terminal()}
	}
	return list
}

// addHoldings fills in what a sandbox cannot see: folders, and open files below the adapter's roots.
func addHoldings(ctx context.Context, home sdk.Home, lists ...[]sdk.Process) {
	var pids []int
	for _, p := range slices.Concat(lists...) {
		pids = append(pids, p.PID)
	}
	if len(pids) == 0 {
		return
	}
	held := proc.Held(ctx, pids)
	for _, list := range lists {
		for i := range list {
			h := held[list[i].PID]
			list[i].Folder, list[i].FilesKnown = h.Folder, h.Files != nil
			list[i].OpenFiles = below(home, h.Files)
		}
	}
}

// below returns the files that lie in an agent's roots, spelled as those are. The system spells them as its disk does.
func below(home sdk.Home, files []string) (inside []string) {
	for _, file := range files {
		for _, root := range home.Roots {
			depth := strings.Count(root, "/") + 1
			parts := strings.SplitN(file, "/", depth+1)
			if len(parts) > depth && folders.Same(strings.Join(parts[:depth], "/"), root) {
				inside = append(inside, root+"/"+parts[depth])
				break
			}
		}
	}
	return inside
}

// AllProcesses describes every live process to an adapter that has to find a conversation's holders.
func AllProcesses(ctx context.Context, home sdk.Home) ([]sdk.Process, error) {
	table, err := proc.Scan()
	if err != nil {
		return nil, err
	}
	list := processes(table.All)
	addHoldings(ctx, home, list)
	// A process that has ended since the scan has no folder, which would read as one that cannot be ruled out.
	for i := len(list) - 1; i >= 0; i-- {
		if list[i].Folder == "" && (table.All[i].ID.Life() == proc.Gone || len(table.All[i].Argv()) == 0) {
			list = slices.Delete(list, i, i+1)
		}
	}
	callers := table.Lineage(os.Getpid())
	for i, p := range list {
		ancestor := slices.ContainsFunc(callers, func(c proc.Info) bool { return c.PID == p.PID })
		namesake := len(p.Argv) > 0 && filepath.Base(p.Argv[0]) == filepath.Base(os.Args[0])
		list[i].Caller = ancestor || namesake
	}
	return list, nil
}
