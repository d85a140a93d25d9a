package core

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// findProgram returns this program's physical file, and the path to give to anything that outlasts this command.
// Homebrew, Nix and their like upgrade by repointing a link and removing what it led to, so that is the link, if any.
func findProgram() (lasting, file string, err error) {
	file, err = os.Executable()
	if err == nil {
		file, err = filepath.EvalSymlinks(file)
	}
	if err != nil {
		return "", "", fmt.Errorf("find mam's own path: %w", err)
	}
	// A wrapper may have called the file itself, while PATH has the link.
	for _, name := range []string{os.Args[0], filepath.Base(file)} {
		path, err := exec.LookPath(name)
		if err == nil {
			path, err = filepath.Abs(path)
		}
		if err != nil || path == file {
			continue
		}
		if target, _ := filepath.EvalSymlinks(path); target == file {
			return path, file, nil
		}
	}
	return file, file, nil
}
