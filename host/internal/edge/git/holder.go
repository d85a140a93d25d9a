package git

import (
	"os"
	"path/filepath"
)

// HolderAndHome returns [Place.Holder] and [Place.Home] for the reads of one, since every command needs both.
func (p Place) HolderAndHome(name string) (holder, home string) {
	if p.Workspace == "" {
		return "", ""
	}
	homes := p.homes()
	for _, folder := range homes {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
			return folder, homes[0]
		}
	}
	return homes[0], homes[0]
}
