package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

const (
	maxFile = 1 << 20
	// maxNodes is many times a full team's.
	// Decoding takes the square of a mapping's size, and minutes for a whole file.
	maxNodes = 5000
)

// quotesValue matches the YAML errors that repeat a value, which may be a password.
var quotesValue = regexp.MustCompile(`(?s)(unknown anchor|invalid map key|cannot decode).*`)

func (c *Config) readFile(path string, from scope) error {
	stat := os.Stat
	if from == workspaceScope {
		stat = os.Lstat // a checkout's link could point at any of the user's files
	}
	info, err := stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		other := strings.TrimSuffix(path, ".yaml") + ".yml"
		if _, err := stat(other); err == nil {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s is ignored: rename it to %s", other, filepath.Base(path)))
		}
		return nil
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		return fmt.Errorf("%s is a link, and mam follows none in a workspace: put the file itself there", path)
	case !info.Mode().IsRegular() || info.Size() > maxFile:
		return fmt.Errorf("%s is not a regular file of at most %d MiB", path, maxFile>>20)
	}
	v, err := parse(path)
	if err != nil {
		return fmt.Errorf("%s: %s", path,
			quotesValue.ReplaceAllString(err.Error(), "$1: put quotes around a value that starts with *, { or !"))
	}
	var keys []string
	for _, key := range v.AllKeys() {
		top, _, _ := strings.Cut(key, "\x00")
		keys = append(keys, top)
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if err := c.readKey(v, key, path, from); err != nil {
			return fmt.Errorf("%s: %s: %w", path, key, err)
		}
	}
	return nil
}

func parse(path string) (*viper.Viper, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	document, err := onlyDocument(data)
	if err != nil {
		return nil, err
	}
	if nodesLeft(&document, maxNodes) < 0 {
		return nil, fmt.Errorf("it has over %d keys and values: remove what is not a setting", maxNodes)
	}
	keepAsWritten(&document)
	var values map[string]any
	if err := document.Decode(&values); err != nil {
		return nil, err
	}
	if err := spellOut(values); err != nil {
		return nil, err
	}
	// An agent's name may hold a dot, which is viper's usual delimiter.
	v := viper.NewWithOptions(viper.KeyDelimiter("\x00"))
	return v, v.MergeConfigMap(values)
}

// onlyDocument parses a file, and puts the usual slips in plain words.
func onlyDocument(data []byte) (document yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF):
			return document, nil
		case err != nil && bytes.Contains(data, []byte("\n\t")):
			return document, fmt.Errorf("%w: indent with spaces, not tabs", err)
		case err != nil:
			return document, err
		case next.Content[0].Tag == "!!null":
		case !document.IsZero():
			return document, fmt.Errorf("line %d: a second document begins: remove the ---", next.Line)
		case next.Content[0].Kind != yaml.MappingNode:
			return document, fmt.Errorf("line %d: write each setting as key: value, with a space after the colon",
				next.Content[0].Line)
		default:
			document = next
		}
	}
}

// nodesLeft takes a node and all below it from an allowance, and stops once that is overdrawn. An alias counts in full.
func nodesLeft(node *yaml.Node, left int) int {
	left--
	children := node.Content
	if node.Alias != nil {
		children = []*yaml.Node{node.Alias}
	}
	for _, child := range children {
		if left < 0 {
			break
		}
		left = nodesLeft(child, left)
	}
	return left
}

// keepAsWritten makes every value text.
// Otherwise an agent's arguments true, 1.10 and 010 would reach it as 1, 1.1 and 8.
func keepAsWritten(node *yaml.Node) {
	if slices.Contains([]string{"!!bool", "!!int", "!!float", "!!timestamp"}, node.Tag) {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepAsWritten(child)
	}
}

// readEntries reads the agents or the workers. A misspelt key is refused, since without
// its command or its variables an entry would run another program, or under another account.
func readEntries[Entry any](v *viper.Viper, key string, entries *map[string]Entry) error {
	var seen mapstructure.Metadata
	err := v.UnmarshalKey(key, entries, func(d *mapstructure.DecoderConfig) { d.Metadata, d.DecodeHook = &seen, nil })
	if err != nil || len(seen.Unused) == 0 {
		return err
	}
	var known []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Entry]()) {
		known = append(known, field.Tag.Get("mapstructure"))
	}
	name, stray, _ := strings.Cut(strings.TrimPrefix(slices.Min(seen.Unused), "["), "].")
	return fmt.Errorf("%s: %q is not one of an entry's keys%s", name, stray, suggest(stray, known))
}

func (c *Config) readKey(v *viper.Viper, key, path string, from scope) error {
	i := settingIndex(key)
	switch {
	case key == "team" && from == userScope:
		c.Warnings = append(c.Warnings,
			fmt.Sprintf("%s: team is ignored: put it in a workspace's %s", path, WorkspaceFile))
		return nil
	case key == "team" && v.Get(key) != nil:
		c.written[key] = []Entry{{Origin: Origin{File: path}}}
		c.Team, c.TeamErr = parseTeam(v.Get(key))
		if c.TeamErr != nil {
			c.TeamErr = fmt.Errorf("%s: team: %w", path, c.TeamErr)
		}
		return nil
	case key == "team":
		return nil
	case i < 0 && key != "agents" && key != "workers":
		c.Warnings = append(c.Warnings,
			fmt.Sprintf("%s: %q is not a setting, and is ignored%s", path, key, suggest(key, topKeys())))
		return nil
	case from == workspaceScope && (i < 0 || settings[i].scope == userScope):
		c.Warnings = append(c.Warnings,
			fmt.Sprintf("%s: %s is ignored: a workspace may not set it; put it in %s", path, key, c.Paths.ConfigFile))
		return nil
	case v.Get(key) == nil:
		return nil
	case key == "workers":
		return readEntries(v, key, &c.Workers)
	case i < 0:
		return readEntries(v, key, &c.Agents)
	}
	given, err := settings[i].fromFile(v)
	switch {
	case from == workspaceScope && settings[i].scope == proposalScope:
		c.Proposal.add(path, settings[i], given, err)
		return nil
	case err != nil:
		return err
	}
	return c.apply(settings[i], given, Origin{File: path})
}
