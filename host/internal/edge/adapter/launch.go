package adapter

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/sdk"
	"mam.local/mam/sdk/client"
)

// Launch says how to start a new conversation or reopen an old one, and writes the files that the plan names.
// Full permissions need [sdk.CanFullPermissions]: any other adapter would read that level as ask.
func (a *Agent) Launch(ctx context.Context, req sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	if req.Permissions == sdk.PermissionsFull && !a.Description.Can(sdk.CanFullPermissions) {
		return sdk.LaunchPlan{}, fmt.Errorf(
			"plugin %s does not offer --permissions full: use auto, or install a version that does", a.Plugin.Name)
	}
	if cache := a.pool.options.CacheDir; cache != "" {
		req.FilesFolder = filepath.Join(cache, "files", a.Plugin.Name)
	}
	plan, err := ask(ctx, a, func(c *client.Client) (sdk.LaunchPlan, error) { return c.Launch(ctx, a.Home, req) })
	if err != nil || len(plan.Files) == 0 {
		return plan, err
	}
	if err := writeFiles(req.FilesFolder, plan.Files); err != nil {
		return sdk.LaunchPlan{}, fmt.Errorf("write the files of plugin %s: %w", a.Plugin.Name, err)
	}
	return plan, nil
}

// writeFiles replaces each file whole, since the agents of other sessions may be reading it.
func writeFiles(folder string, files map[string]string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	dir, err := nofollow.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	for name, content := range files {
		if err := writeFile(dir, name, content); err != nil {
			return err
		}
	}
	return nil
}

func writeFile(dir *nofollow.Dir, name, content string) error {
	folder, rest, nested := strings.Cut(name, "/")
	if !nested {
		return dir.Replace(name, []byte(content))
	}
	sub, err := dir.Make(folder)
	if err != nil {
		return err
	}
	defer sub.Close()
	return writeFile(sub, rest, content)
}
