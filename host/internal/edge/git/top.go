package git

import "path/filepath"

// Top returns the top of the checkout that holds a folder, or else the folder. It runs no git.
func Top(folder string) string {
	for at := folder; at != filepath.Dir(at); at = filepath.Dir(at) {
		if isCheckout(at) {
			return at
		}
	}
	return folder
}
