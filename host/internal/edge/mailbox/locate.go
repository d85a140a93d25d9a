package mailbox

import (
	"os"
	"path/filepath"

	"mam.local/mam/host/internal/rule/job"
)

// Locate finds a mailbox that is named from its session's folder, for an agent that has since gone into a
// subfolder. A job's id is unique, so the nearest one above is the one meant. Any other path is left as it is.
func Locate(path string) string {
	folder, err := os.Getwd()
	if err != nil || filepath.Dir(filepath.Clean(path)) != job.Mailboxes {
		return path
	}
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		found := filepath.Join(folder, path)
		if _, err := os.Lstat(found); err == nil {
			return found
		}
	}
	return path
}
