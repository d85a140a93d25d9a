package hermes

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

const (
	homeRoot sdk.RootName = "home"
	// defaultRoot is declared to learn its physical path.
	defaultRoot sdk.RootName = "default-home"
)

var (
	// Hermes resolves prefixes and titles too, so only the whole forms pass.
	idForm      = regexp.MustCompile(`^(?:\d{8}_\d{6}_(?:[0-9a-f]{6}|[0-9a-f]{8}|[0-9a-f]{12})|local-[0-9a-f]{64})$`)
	profileForm = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)
)

func wellFormed(id sdk.ConversationID) bool { return idForm.MatchString(string(id)) }

func malformed(id sdk.ConversationID) error {
	return fmt.Errorf("%q is not a Hermes conversation id: give the whole id, as `hermes sessions list` shows it", id)
}

// profile is a complete home of Hermes's, with a database of its own.
type profile struct {
	// name is empty when HERMES_HOME names the profile, which then needs no flag.
	name string
	// folder is relative to root.
	root, folder string
}

func (p profile) path(elems ...string) string {
	return filepath.Join(append([]string{p.root, p.folder}, elems...)...)
}

// flags make Hermes use this profile, whichever one is active by now.
func (p profile) flags() []string {
	if p.name == "" {
		return nil
	}
	return []string{"--profile", p.name}
}

// profilesOf returns every profile that a process with these variables may use.
// All are searched, since an argument or a file that changes at any time chooses among them.
func profilesOf(home sdk.Home) ([]profile, error) {
	root, standard := home.Roots[homeRoot], home.Roots[defaultRoot]
	switch {
	case root == "":
		return nil, errors.New("cannot find Hermes's home: set HOME or HERMES_HOME")
	case filepath.Base(filepath.Dir(filepath.Clean(home.Vars["HERMES_HOME"]))) == "profiles":
		return []profile{{root: root}}, nil
	// Hermes would take its profiles from the outer folder, and delete there.
	case standard != "" && strings.HasPrefix(root, standard+"/"):
		return nil, fmt.Errorf("HERMES_HOME %s is inside %s but is no profile: name a folder in its profiles, "+
			"or one outside it", root, standard)
	}
	names, err := record.Names(filepath.Join(root, "profiles"))
	slices.Sort(names)
	all := []profile{{name: "default", root: root}}
	for _, name := range names {
		if profileForm.MatchString(name) && name != "default" {
			all = append(all, profile{name: name, root: root, folder: filepath.Join("profiles", name)})
		}
	}
	return all, err
}
