package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/sdk/client"
)

const buildPatience = 15 * time.Minute

// redirects would aim git at the caller's repository, as they do in a hook.
var redirects = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}

// build clones a repository and compiles its plugin.
func (in Installer) build(ctx context.Context, req Request, clone, into string) (adapter.Plugin, error) {
	in.Say("cloning %s", req.Source)
	_, err := in.run(ctx, into, "git", "clone", "--quiet", "--no-local", "--depth=1", "--", req.Source, clone)
	if err != nil {
		return adapter.Plugin{}, err
	}
	if _, err := os.Stat(filepath.Join(clone, "go.mod")); err != nil {
		return adapter.Plugin{}, errors.New("its last commit has no go.mod at the top: commit one, " +
			"or build the plugin yourself and install the binary")
	}
	const format = "{{.Name}} {{.ImportPath}} {{.Module.Path}}"
	listing, err := in.run(ctx, clone, "go", "list", "-e", "-find", "-f", format, "./...")
	if err != nil {
		return adapter.Plugin{}, err
	}
	found := map[string]string{}
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		if len(fields) != 3 || fields[0] != "main" {
			continue
		}
		name := nameOf(fields[1])
		if fields[1] == fields[2] {
			name = cmp.Or(name, nameOf(strings.TrimSuffix(strings.TrimRight(req.Source, "/"), ".git")), req.Name)
		}
		if name != "" {
			found[name] = fields[1]
		}
	}
	name, err := choose(found, req.Name, "main package, as a folder, the module or the repository of that name")
	if err != nil {
		return adapter.Plugin{}, err
	}
	in.Say("building %s%s with Go, outside the sandbox", client.Prefix, name)
	plugin := adapter.Plugin{Name: name, Path: filepath.Join(into, client.Prefix+name)}
	_, err = in.run(ctx, clone, "go", "build", "-trimpath", "-buildvcs=false", "-o", plugin.Path, found[name])
	if err != nil {
		return adapter.Plugin{}, err
	}
	return plugin, checkSum(plugin.Path, req.SHA256)
}

func (in Installer) run(ctx context.Context, folder string, argv ...string) (string, error) {
	environ := slices.DeleteFunc(slices.Clone(in.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(redirects, name)
	})
	environ = append(environ, "GIT_TERMINAL_PROMPT=0", "GOWORK=off")
	out, err := proc.Command{Argv: argv, Folder: folder, Environ: environ, Timeout: buildPatience}.Run(ctx)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		const missing = "%s is not on PATH: install it, or install the plugin from a binary or an archive"
		return "", fmt.Errorf(missing, argv[0])
	case err != nil:
		return "", fmt.Errorf("%s %s: %w\n%s", argv[0], argv[1], err, bytes.TrimSpace(out))
	}
	return string(out), nil
}
