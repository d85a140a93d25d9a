// Command mam-manual writes mam's man pages and shell completions into a folder, for a release.
// It is a program of its own so that mam does not carry the generator.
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
	if len(os.Args) != 2 {
		log.Fatal("usage: mam-manual SHARE-FOLDER")
	}
	folder := func(rel string) string {
		path := filepath.Join(os.Args[1], rel)
		if err := os.MkdirAll(path, 0o755); err != nil {
			log.Fatal(err)
		}
		return path
	}
	root := cli.Commands()
	root.DisableAutoGenTag = true
	err := errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "mam " + root.Version, Manual: "mam"},
			folder("man/man1")),
		root.GenBashCompletionFileV2(folder("bash-completion/completions")+"/mam", true),
		root.GenZshCompletionFile(folder("zsh/site-functions")+"/_mam"),
		root.GenFishCompletionFile(folder("fish/vendor_completions.d")+"/mam.fish", true),
	)
	if err != nil {
		log.Fatal(err)
	}
}
