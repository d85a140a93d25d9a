package adapter

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/sdk"
)

func (witness) Launch(_ context.Context, _ sdk.Home, req sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	file := filepath.Join(req.FilesFolder, ".a/b/rc")
	return sdk.LaunchPlan{Args: []string{file}, Files: map[string]string{".a/b/rc": string(req.Permissions)}}, nil
}

func TestAPlansFilesAreWrittenAndFullNeedsItsCapability(t *testing.T) {
	agent := must(newPool(t, install(t, "one")).Open(t.Context(), at(t.TempDir())))
	plan := must(agent.Launch(t.Context(), sdk.LaunchRequest{Permissions: sdk.PermissionsAuto}))
	if written := string(must(os.ReadFile(plan.Args[0]))); written != "auto" {
		t.Errorf("the file holds %q", written)
	}
	_, err := agent.Launch(t.Context(), sdk.LaunchRequest{Permissions: sdk.PermissionsFull})
	if err == nil || !strings.Contains(err.Error(), "plugin one does not offer --permissions full") {
		t.Errorf("got %v", err)
	}
}
