package adaptertest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/sdk"
)

// Fixture says how an agent stores a conversation, as templates of its files.
// [Load] reads one from a folder:
//
//	fixture.json                the [Settings], if any differ from the defaults
//	screens/<state>-<any>       a saved screen, and the state that it shows
//	home/<root>/<path>          planted once: settings, and databases' schemas
//	conversation/<root>/<path>  planted for each conversation
//	subagent/<root>/<path>      planted for each conversation's sub-agent
//	holder/<root>/<path>        the record or lock of a process that holds a conversation
//	delete/<root>/<path>        what the agent's own delete command does
//
// Paths and texts may hold these placeholders:
//
//	{{id}}          the conversation; in delete, the one that the command names
//	{{id8}}         its first eight characters, which all the suite's ids share
//	{{n}}           a digit that tells the conversations apart, for a path that lacks the id
//	{{parent}}      a sub-agent's parent
//	{{folder}}      the folder that it began in
//	{{folder_key}}  that folder, with a dash for all but letters and digits
//	{{prompt}}      the user's first message
//	{{pid}}         the holder
//	{{start}}       when it started, in seconds since the epoch
//	{{start_ms}}    the same in milliseconds
//
// A file whose path names the conversation or its parent is that conversation's
// own, and a purge must remove it. Any other is shared, and must survive.
//
// Every part is optional. A screen that is idle must have an empty input box, unless its name has "draft" in it.
type Fixture struct {
	Settings
	Home, Conversation, Subagent, Holder, Delete []File
	// Screens holds each screen by its file's name.
	Screens map[string]string
}

// Settings are the parts of a fixture that are not files.
type Settings struct {
	// ID is the form of an id, with {{n}} for one digit near its end. The default is a UUID.
	ID string `json:"id"`
	// Variables are each set to a scratch folder, as HOME and TMPDIR always are.
	Variables []string `json:"variables"`
	// DeleteTakesSubagents says that the delete command also acts on a conversation's sub-agent.
	DeleteTakesSubagents bool `json:"delete_takes_subagents"`
	// Spellings adds to the check "stored" that a folder is known by each name that macOS accepts for it.
	Spellings bool `json:"spellings"`
	// Options stand for the user's settings for the agent.
	Options map[string]string `json:"options"`
}

// File is a template whose text is appended to the file at its path. A suffix,
// which is no part of the name, asks for something else:
//
//	.sql     run the text on that SQLite database; the program must import a driver named sqlite3
//	.flock   keep the file open and locked, for as long as the holder lives
//	.remove  remove the file
type File struct {
	Root sdk.RootName
	Path string
	Text string
}

// Load reads a fixture from a folder.
func Load(folder string) (Fixture, error) {
	f := Fixture{Screens: map[string]string{}}
	parts := map[string]*[]File{
		"home": &f.Home, "conversation": &f.Conversation, "subagent": &f.Subagent, "holder": &f.Holder,
		"delete": &f.Delete,
	}
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == ".DS_Store" {
			return err
		}
		text, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			return err
		}
		text = bytes.TrimPrefix(text, []byte("\ufeff"))
		if name == "fixture.json" {
			return f.decode(text)
		}
		if screen, ok := strings.CutPrefix(name, "screens/"); ok {
			f.Screens[screen] = string(text)
			return nil
		}
		elems := strings.SplitN(name, "/", 3)
		part := parts[elems[0]]
		if part == nil || len(elems) < 3 {
			return fmt.Errorf("%s is not in screens/, nor <part>/<root>/<path>, where the part is home, "+
				"conversation, subagent, holder or delete", name)
		}
		*part = append(*part, File{Root: sdk.RootName(elems[1]), Path: elems[2], Text: string(text)})
		return nil
	})
	if err != nil {
		return Fixture{}, fmt.Errorf("load the fixture in %s: %w", folder, err)
	}
	return f, nil
}

func (f Fixture) records(placeholder string) bool {
	return slices.ContainsFunc(f.Conversation, func(file File) bool { return strings.Contains(file.Text, placeholder) })
}

func (s *Settings) decode(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(s); err != nil {
		return fmt.Errorf("fixture.json: %w", err)
	}
	if s.ID != "" && (len(s.ID) < 8 || !strings.Contains(s.ID[8:], "{{n}}")) {
		return errors.New("fixture.json: the id needs {{n}} after its first eight characters, " +
			"so that several can be made")
	}
	return nil
}
