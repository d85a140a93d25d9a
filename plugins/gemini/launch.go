package gemini

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

const (
	settingsRoot sdk.RootName = "settings"
	policiesRoot sdk.RootName = "policies"
	trustRoot    sdk.RootName = "trust"

	// Its reading tool refuses a brief, which git ignores, so it reads one with a command. It then asks, at every
	// level, before it runs a program that a command's output has named, unless that lies in its workspace.
	includeMam = "include_mam"
)

const policy = `[[rule]]
toolName = "run_shell_command"
commandPrefix = %q
decision = "allow"
priority = 1

[[rule]]
toolName = "write_file"
argsPattern = %q
decision = "allow"
priority = 1
`

func adjust(home sdk.Home, req sdk.LaunchRequest, plan *sdk.LaunchPlan) error {
	if strings.Contains(req.Folder, `"`) || strings.Contains(req.Folder, "...") {
		return fmt.Errorf(`gemini's tools refuse every path with a " or a ... in it, so it cannot work in %s: `+
			"rename the folder", req.Folder)
	}
	include, err := strconv.ParseBool(home.Options[includeMam])
	if err != nil {
		return fmt.Errorf("the option %s is %q: write true or false", includeMam, home.Options[includeMam])
	}
	if include {
		plan.Args = append(plan.Args, includeFlag+filepath.Dir(req.Mam))
	}
	if req.Permissions == sdk.PermissionsFull && req.FilesFolder != "" {
		// --skip-trust covers only the folder that it starts in.
		plan.Files = map[string]string{"trusted.json": `{"/": "TRUST_FOLDER"}`}
		plan.Env = map[string]string{"GEMINI_CLI_TRUSTED_FOLDERS_PATH": filepath.Join(req.FilesFolder, "trusted.json")}
	}
	if req.Permissions.Unattended() || req.FilesFolder == "" || namesPolicies(home) {
		return nil
	}
	inMailbox := `"file_path":"` + regexp.QuoteMeta(req.Mailboxes) + `/[0-9a-f]+/\w[\w.-]*"`
	rules := fmt.Sprintf(policy, req.MamCommand+" report", inMailbox)
	name := fmt.Sprintf("%.8x.toml", sha256.Sum256([]byte(rules)))
	plan.Files = map[string]string{name: rules}
	// The flag takes the place of the user's own folder of policies.
	plan.Args = append(plan.Args,
		"--policy="+filepath.Join(req.FilesFolder, name), "--policy="+home.Roots[policiesRoot])
	return nil
}

// namesPolicies reports whether the user's settings may name other policies, which the flag would put out of force.
func namesPolicies(home sdk.Home) bool {
	settings, err := os.ReadFile(home.Roots[settingsRoot])
	return err != nil && !record.Absent(err) || bytes.Contains(settings, []byte(`"policyPaths"`))
}
