// Package scaffold writes a new adapter project: the template's files, and the
// copy of the SDK that they build against, since the module is not published.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mam.local/mam"
	"mam.local/mam/host/internal/ground/nofollow"
)

// The suffix .tmpl keeps Go and git from taking a file for one of this module's.
//
//go:embed all:template
var template embed.FS

const (
	sdkModule = "mam.local/mam"
	sdkFolder = "third_party/mam"
)

// Project names an adapter's module, and its folder unless another is chosen.
func Project(name string) string { return name + "-adapter" }

// Write makes a project in a folder that does not exist yet.
func Write(folder, name string) error {
	if !regexp.MustCompile(`^[a-z]([a-z0-9-]{0,30}[a-z0-9])?$`).MatchString(name) {
		return fmt.Errorf("%q cannot name an adapter: "+
			"use up to 32 lower-case letters, digits and inner dashes, a letter first", name)
	}
	if err := os.Mkdir(folder, 0o777); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already: name a new folder, as in `mam plugin new %s FOLDER`", folder, name)
	} else if err != nil {
		return fmt.Errorf("make the project's folder: %w", err)
	}
	sdk := filepath.Join(folder, sdkFolder)
	err := errors.Join(writeTemplate(folder, name), os.CopyFS(sdk, mam.Source), writeModules(folder, name))
	if err != nil {
		failure := fmt.Errorf("write the project in %s: %w", folder, err)
		return errors.Join(failure, nofollow.RemoveAll(filepath.Clean(folder), nil))
	}
	return nil
}

func writeTemplate(folder, name string) error {
	fill := strings.NewReplacer("@NAME@", name, "@MODULE@", Project(name), "@SDK@", sdkFolder)
	return fs.WalkDir(template, "template", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(folder, fill.Replace(strings.TrimSuffix(strings.TrimPrefix(path, "template"), ".tmpl")))
		if entry.IsDir() {
			return os.MkdirAll(target, 0o777)
		}
		content, err := template.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(target, []byte(fill.Replace(string(content))), 0o666)
	})
}
