package opencode

import (
	"strings"
	"testing"

	"mam.local/mam/sdk"
)

func TestLaunchKeepsTheUsersRulesAndRefusesAnotherConversation(t *testing.T) {
	home := sdk.Home{Vars: map[string]string{permissionVariable: `{"webfetch":"deny","bash":"ask"}`}}
	for args, allowed := range map[string]bool{
		"--agent plan": true, "-c": false, "-s x": false, "--session=x": false, "--fork": false, "run": false,
		"--pure ../other": false,
	} {
		plan, err := Adapter{}.Launch(t.Context(), home, sdk.LaunchRequest{
			Folder: "/w", Mailboxes: "/w/.mam/jobs", MamCommand: "mam", Args: strings.Fields(args),
		})
		kept := strings.HasPrefix(plan.Env[permissionVariable],
			`{"webfetch":"deny","bash":"ask","bash*":{"mam report *":"allow"}`)
		if (err == nil) != allowed || kept != allowed {
			t.Errorf("%s: got %+v, %v", args, plan, err)
		}
	}
}
