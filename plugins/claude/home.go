package claude

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/folders"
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
	images      = "image-cache"
	uploads     = "uploads"
	plans       = "plans"
	facets      = "usage-data/facets"
	insights    = "usage-data/session-meta"
)

// tempRoots are the trees in which a conversation may have a scratch folder.
var tempRoots = []sdk.Root{
	{Name: "temp-override", Templates: []string{"${CLAUDE_CODE_TMPDIR}/claude-${UID}"}, Erasable: true},
	{Name: "temp-user", Templates: []string{"${TMPDIR}/claude-${UID}"}, Erasable: true},
	{Name: "temp-system", Templates: []string{"${SYSTEM_TEMP}/claude-${UID}"}, Erasable: true},
}

func roots() []sdk.Root {
	all := []sdk.Root{
		{Name: configRoot, Templates: []string{"${CLAUDE_CONFIG_DIR}", "${HOME}/.claude"}, Erasable: true},
	}
	all = append(all, tempRoots...)
	// People link these elsewhere, and the sandbox follows a link only into a root.
	subs := []string{projects, sessions, jobs, fileHistory, sessionEnv, tasks, todos, debug, images, uploads}
	for _, sub := range subs {
		all = append(all, sdk.Root{
			Name: sdk.RootName(sub), Templates: []string{"${CLAUDE_CONFIG_DIR}/" + sub, "${HOME}/.claude/" + sub},
		})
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

const longestKey = 200

// folderKey is Claude Code's name for a folder. Many folders share one key, so
// it says where to look and proves nothing.
func folderKey(folder string) string {
	var key []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(folder)) {
		hash = hash*31 + int32(unit)
		if (unit < '0' || unit > '9') && (unit < 'A' || unit > 'Z') && (unit < 'a' || unit > 'z') {
			unit = '-'
		}
		key = append(key, byte(unit))
	}
	if len(key) <= longestKey {
		return string(key)
	}
	return string(key[:longestKey]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}

// mainKey takes off what Claude Code adds to a key when a conversation moves into a worktree of its making.
func mainKey(key string) string {
	main, _, _ := strings.Cut(key, "--claude-worktrees-")
	return main
}

// mayBeKeyOf reports whether a key could be that of some spelling of a folder.
func mayBeKeyOf(folder string) func(key string) bool {
	// The hash that ends a long key differs with the spelling.
	stem := func(key string) string { return strings.ToLower(key[:min(len(key), longestKey)]) }
	stems := []string{stem(folderKey(folder))}
	for _, form := range folders.Forms(folder) {
		stems = append(stems, stem(folderKey(form)))
	}
	return func(key string) bool {
		return slices.Contains(stems, stem(key)) || slices.Contains(stems, stem(mainKey(key)))
	}
}

// transcriptsBelow lists the transcripts under some keys. Beside an error it returns what could be seen.
func (c config) transcriptsBelow(chosen func(key string) bool) ([]string, error) {
	keys, failed := record.Names(c.path(projects))
	var paths []string
	for _, key := range keys {
		if !chosen(key) {
			continue
		}
		names, err := record.Names(c.path(projects, key))
		failed = errors.Join(failed, err)
		for _, name := range names {
			if transcriptID(name) != "" {
				paths = append(paths, c.path(projects, key, name))
			}
		}
	}
	slices.Sort(paths)
	return paths, failed
}

func malformed(id sdk.ConversationID) error {
	return fmt.Errorf("%q is not a Claude Code conversation id: give the whole UUID", id)
}
