package proc

import "slices"

// Bearing returns the processes that were started with an entry in their environment, and all their descendants.
func (t Table) Bearing(entry string) []ID {
	var found []ID
	for _, p := range t.All {
		if !slices.Contains(p.Environ(), entry) {
			continue
		}
		for _, member := range t.Tree(p.ID, nil) {
			if !slices.Contains(found, member.ID) {
				found = append(found, member.ID)
			}
		}
	}
	return found
}
