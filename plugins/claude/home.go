package claude

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"unicode/utf16"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

const configRoot sdk.RootName = "config"

// The subfolders of the config root that say something about a conversation.
const (
	projects    = "projects"
	sessions    = "sessions"
	jobs        = "jobs"
	fileHistory = "file-history"
	sessionEnv  = "session-env"
	tasks       = "tasks"
	todos       = "todos"
	debug       = "debug"
)

// tempRoots are the trees in which a conversation may have a scratch folder.
var tempRoots = []sdk.Root{
	{Name: "temp-override", Templates: []string{"${CLAUDE_CODE_TMPDIR}/claude-${UID}"}, Erasable: true},
	{Name: "temp-user", Templates: []string{"${TMPDIR}/claude-${UID}"}, Erasable: true},
	{Name: "temp-system", Templates: []string{"${SYSTEM_TEMP}/claude-${UID}"}, Erasable: true},
}

func roots() []sdk.Root {
	all := []sdk.Root{{Name: configRoot, Templates: []string{"${CLAUDE_CONFIG_DIR}", "${HOME}/.claude"}, Erasable: true}}
	all = append(all, tempRoots...)
	// People link these elsewhere, and the sandbox follows a link only into a root.
	for _, sub := range []string{projects, sessions, jobs, fileHistory, sessionEnv, tasks, todos, debug} {
		all = append(all, sdk.Root{Name: sdk.RootName(sub), Templates: []string{"${CLAUDE_CONFIG_DIR}/" + sub, "${HOME}/.claude/" + sub}})
	}
	return all
}

// config is the path of the config root.
type config string

func configOf(home sdk.Home) (config, error) {
	if home.Roots[configRoot] == "" {
		return "", errors.New("cannot find Claude Code's home: set HOME or CLAUDE_CONFIG_DIR")
	}
	return config(home.Roots[configRoot]), nil
}

func (c config) path(elems ...string) string {
	return filepath.Join(append([]string{string(c)}, elems...)...)
}

const transcriptSuffix = ".jsonl"

// transcriptIn is where a conversation that began in folder has its transcript.
func (c config) transcriptIn(folder string, id sdk.ConversationID) string {
	return c.path(projects, folderKey(folder), string(id)+transcriptSuffix)
}

// findTranscript returns the transcript of an id as Claude Code spells it, or
// nothing. It is usually under the folder's key, but a conversation that is
// resumed from another folder stays where it began.
func (c config) findTranscript(folder string, id sdk.ConversationID) (string, error) {
	path := c.transcriptIn(folder, id)
	if _, err := os.Stat(path); !record.Absent(err) {
		return path, err
	}
	keys, err := record.Names(c.path(projects))
	for _, key := range keys {
		path = c.path(projects, key, string(id)+transcriptSuffix)
		_, statErr := os.Stat(path)
		if statErr == nil {
			return path, nil
		}
		if !record.Absent(statErr) {
			err = statErr
		}
	}
	return "", err
}

// folderKey is Claude Code's name for a folder. Many folders share one key, so
// it says where to look and proves nothing.
func folderKey(folder string) string {
	const longest = 200
	var key []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(folder)) {
		hash = hash*31 + int32(unit)
		if (unit < '0' || unit > '9') && (unit < 'A' || unit > 'Z') && (unit < 'a' || unit > 'z') {
			unit = '-'
		}
		key = append(key, byte(unit))
	}
	if len(key) <= longest {
		return string(key)
	}
	return string(key[:longest]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}

func malformed(id sdk.ConversationID) error {
	return fmt.Errorf("%q is not a Claude Code conversation id: give the whole UUID", id)
}
