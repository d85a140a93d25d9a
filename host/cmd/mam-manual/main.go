// Command mam-manual writes the parts of the manual that come from mam's commands and settings: the reference pages,
// and a release's man pages and shell completions. It is a program of its own so that mam does not carry the generator.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"mam.local/mam/host/internal/ui/cli"
)

func main() {
	log.SetFlags(0)
	writers := map[string]func(folder string) error{"reference": writeReference, "share": writeShare}
	if len(os.Args) != 3 || writers[os.Args[1]] == nil {
		log.Fatal("usage: mam-manual reference|share FOLDER")
	}
	if err := writers[os.Args[1]](os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func writeReference(folder string) error {
	for name, page := range reference() {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(page), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// writeShare fills a release's share folder.
func writeShare(share string) error {
	man, bash := filepath.Join(share, "man/man1"), filepath.Join(share, "bash-completion/completions")
	zsh, fish := filepath.Join(share, "zsh/site-functions"), filepath.Join(share, "fish/vendor_completions.d")
	for _, folder := range []string{man, bash, zsh, fish} {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
	}
	root := cli.Commands()
	root.DisableAutoGenTag = true
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "mam " + root.Version, Manual: "mam"}, man),
		root.GenBashCompletionFileV2(bash+"/mam", true),
		root.GenZshCompletionFile(zsh+"/_mam"),
		root.GenFishCompletionFile(fish+"/mam.fish", true),
	)
}
