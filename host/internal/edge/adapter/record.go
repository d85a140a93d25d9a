package adapter

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"mam.local/mam/sdk/client"
)

// RecordFile is the name of a plugin's [Record], in its folder of the [Store].
const RecordFile = "record.json"

// Store is the folder of installed plugins. Each has a folder of its name, which
// holds its record and a folder for each release. A release is never rewritten.
type Store string

// Store returns where plugins are installed, or nothing if the pool has no such folder.
func (p *Pool) Store() Store {
	if len(p.options.Dirs) == 0 || !filepath.IsAbs(p.options.Dirs[0]) {
		return ""
	}
	return Store(filepath.Join(p.options.Dirs[0], "installed"))
}

// Record says which release of a plugin runs. Replacing it is the whole switch.
// In either field, nil stands for the shipped plugin, if there is one.
type Record struct {
	Current  *Release `json:"current"`
	Previous *Release `json:"previous"`
}

// Release is one installed version, as the user approved it.
type Release struct {
	Folder    string    `json:"folder"`
	Version   string    `json:"version"`
	Source    string    `json:"source"`
	Installed time.Time `json:"installed"`
	// Sums holds the SHA-256 of each file, by name.
	Sums   map[string]string `json:"sums"`
	Claims []Claim           `json:"claims"`
}

// Folder returns the folder of a plugin's record and releases.
func (s Store) Folder(name string) string { return filepath.Join(string(s), name) }

// Plugin returns a release as a plugin that can be run.
func (s Store) Plugin(name string, r *Release) Plugin {
	return Plugin{Name: name, Path: filepath.Join(s.Folder(name), r.Folder, client.Prefix+name), Release: r}
}

// Read returns an empty record for a plugin that is not installed.
func (s Store) Read(name string) (Record, error) {
	if s == "" || !ValidName(name) {
		return Record{}, nil
	}
	path := filepath.Join(s.Folder(name), RecordFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Record{}, nil
	}
	var record Record
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	for _, r := range []*Release{record.Current, record.Previous} {
		if err == nil && r != nil && (!ValidName(r.Folder) || r.Sums[client.Prefix+name] == "") {
			err = errors.New("a release lacks its folder or its checksum")
		}
	}
	if err != nil {
		return Record{}, fmt.Errorf("plugin %s: read %s: %w; install it again, or run `mam plugin remove %s`",
			name, path, err, name)
	}
	return record, nil
}

// Sum returns a file's SHA-256, in hex.
func Sum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// CheckSums hashes an installed plugin's files afresh. A shipped plugin has no pin, and passes.
func (p Plugin) CheckSums() error {
	if p.Release == nil {
		return p.damage
	}
	for name, pinned := range p.Release.Sums {
		path := filepath.Join(filepath.Dir(p.Path), name)
		sum, err := Sum(path)
		if err == nil && sum != pinned {
			err = fmt.Errorf("%s has changed since it was installed (its checksum is %.12s, not %.12s)",
				path, sum, pinned)
		}
		if err != nil {
			return p.unusable(err)
		}
	}
	return nil
}

func (p Plugin) unusable(err error) error {
	if p.Release == nil {
		return fmt.Errorf("plugin %s: %w", p.Name, err)
	}
	return fmt.Errorf("plugin %s will not run: %w; `mam plugin upgrade %s` installs it again", p.Name, err, p.Name)
}
