package git

import (
	"os"
	"path/filepath"
)

// operations maps what git keeps in a checkout's private folder, while a command waits to be continued, to that command.
var operations = [][2]string{
	{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
	{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick or revert"},
	{"BISECT_LOG", "bisect"},
}

// unfinished names the git command that a checkout is in the middle of, if any.
func unfinished(private string) string {
	for _, operation := range operations {
		if _, err := os.Lstat(filepath.Join(private, operation[0])); err == nil {
			return operation[1]
		}
	}
	return ""
}
