package install

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// visitor is shown each entry of an archive.
type visitor func(name string, info fs.FileInfo, content io.Reader) error

// walker shows the entries of one format.
type walker func(archive string, visit visitor) error

// unpacker returns nil for a name that is not an archive's.
func unpacker(name string) walker {
	name = strings.ToLower(name)
	switch {
	case strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".tgz"):
		return walkTar
	case strings.HasSuffix(name, ".zip"):
		return walkZip
	}
	return nil
}

// extract writes the plain files of an archive's top two levels, and returns the plugins' paths by name.
// It makes no link, so no entry can lead out of the folder.
func extract(walk walker, archive, into string) (map[string]string, error) {
	found, room := map[string]string{}, int64(maxSize)
	return found, walk(archive, func(name string, info fs.FileInfo, content io.Reader) error {
		name = filepath.Clean(name)
		if !filepath.IsLocal(name) {
			return fmt.Errorf("its entry %q leads out of the archive", name)
		}
		room -= info.Size()
		if room < 0 || info.Size() < 0 {
			return errTooLarge
		}
		if !info.Mode().IsRegular() || strings.Count(name, "/") > 1 {
			return nil
		}
		path := filepath.Join(into, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if plugin := nameOf(name); plugin != "" {
			if found[plugin] != "" {
				return fmt.Errorf("it holds %s twice", filepath.Base(name))
			}
			found[plugin] = path
		}
		return save(path, content)
	})
}

func walkTar(archive string, visit visitor) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	for entries := tar.NewReader(plain); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, io.LimitReader(plain, maxSize)) // gzip checks its sum only at the end
			return err
		}
		if err == nil {
			err = visit(header.Name, header.FileInfo(), entries)
		}
		if err != nil {
			return err
		}
	}
}

func walkZip(archive string, visit visitor) error {
	entries, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer entries.Close()
	for _, entry := range entries.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(visit(entry.Name, entry.FileInfo(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}
