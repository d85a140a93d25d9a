package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/sdk/client"
)

// maxSize bounds a source file, and all that is unpacked from it.
const maxSize = 512 << 20

var (
	errTooLarge = fmt.Errorf("it is larger than %d MiB, the most that a plugin may be", maxSize>>20)
	hexSum      = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)
	// remote matches a URL, and git's user@host:path.
	remote = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*://|[^/@:]+@[^/:]+:)`)
)

// fetch puts a source's plugin into stage, and also returns the source as it reads from any folder.
func (in Installer) fetch(
	ctx context.Context, req Request, stage string,
) (plugin adapter.Plugin, source string, err error) {
	if req.SHA256 != "" && !hexSum.MatchString(req.SHA256) {
		return plugin, "", fmt.Errorf("--sha256 %.80q is not a SHA-256 checksum: give its 64 hex digits", req.SHA256)
	}
	repository := remote.MatchString(req.Source)
	if repository && unpacker(req.Source) != nil {
		return plugin, "", fmt.Errorf("mam downloads no archives: fetch %s yourself, and give its path", req.Source)
	}
	if !repository {
		req.Source, err = filepath.Abs(req.Source)
		if err != nil {
			return plugin, "", err
		}
		info, err := os.Stat(req.Source)
		switch {
		case err != nil:
			return plugin, "", fmt.Errorf("%w: give a plugin's binary, an archive or a git URL", err)
		case !info.IsDir() && !info.Mode().IsRegular():
			return plugin, "", fmt.Errorf("%s is not a plain file: save it as one first", req.Source)
		case info.Size() > maxSize:
			return plugin, "", fmt.Errorf("%s: %w", req.Source, errTooLarge)
		}
		repository = info.IsDir()
	}
	into := filepath.Join(stage, "fetched")
	if err := os.Mkdir(into, 0o700); err != nil {
		return plugin, "", err
	}
	if repository {
		plugin, err = in.build(ctx, req, filepath.Join(stage, "clone"), into)
	} else {
		plugin, err = fromFile(req, filepath.Join(stage, "copy"), into)
	}
	if err != nil {
		return plugin, "", fmt.Errorf("%s was not installed: %w", req.Source, err)
	}
	return plugin, req.Source, nil
}

// fromFile works on a copy, so that what is checked is what is installed.
func fromFile(req Request, copied, into string) (adapter.Plugin, error) {
	file, err := os.Open(req.Source)
	if err != nil {
		return adapter.Plugin{}, err
	}
	defer file.Close()
	if err := save(copied, file); err != nil {
		return adapter.Plugin{}, err
	}
	if err := checkSum(copied, req.SHA256); err != nil {
		return adapter.Plugin{}, err
	}
	if unpack := unpacker(req.Source); unpack != nil {
		found, err := extract(unpack, copied, into)
		if err != nil {
			return adapter.Plugin{}, fmt.Errorf("unpack it: %w", err)
		}
		name, err := choose(found, req.Name, "at its top or in one enclosing folder")
		return adapter.Plugin{Name: name, Path: found[name]}, err
	}
	name := cmp.Or(req.Name, nameOf(req.Source))
	if name == "" {
		return adapter.Plugin{}, fmt.Errorf("a plugin's binary must be named %sNAME, "+
			"and an archive end in .tar.gz or .zip: rename it", client.Prefix)
	}
	plugin := adapter.Plugin{Name: name, Path: filepath.Join(into, client.Prefix+name)}
	return plugin, os.Rename(copied, plugin.Path)
}

// nameOf returns the NAME of a path that ends in mam-plugin-NAME, or nothing.
func nameOf(path string) string {
	if name, ok := strings.CutPrefix(filepath.Base(path), client.Prefix); ok && adapter.ValidName(name) {
		return name
	}
	return ""
}

// choose picks the wanted plugin among those found, or else the only one.
func choose(found map[string]string, wanted, where string) (string, error) {
	names := slices.Sorted(maps.Keys(found))
	switch {
	case slices.Contains(names, wanted):
		return wanted, nil
	case len(names) == 0:
		return "", fmt.Errorf("it holds no %s%s %s", client.Prefix, cmp.Or(wanted, "NAME"), where)
	case wanted != "":
		return "", fmt.Errorf("it holds no plugin %s, only %s", wanted, strings.Join(names, ", "))
	case len(names) > 1:
		all := strings.Join(names, ", ")
		return "", fmt.Errorf("it holds several plugins (%s): put the name of one before the source", all)
	}
	return names[0], nil
}

func checkSum(path, wanted string) error {
	if wanted == "" {
		return nil
	}
	sum, err := adapter.Sum(path)
	if err == nil && !strings.EqualFold(sum, wanted) {
		return fmt.Errorf("its checksum is %s, not %s: get it again from a source that you trust", sum, wanted)
	}
	return err
}

// save writes a new executable file.
func save(path string, from io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Close())
}
