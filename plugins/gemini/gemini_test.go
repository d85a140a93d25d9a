package gemini

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
)

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestALimitLastsUntilItsMinuteAndThenWaitsForAPerson(t *testing.T) {
	transcript, now := write(t, ""), time.Now()
	for _, c := range []struct {
		began, lifts time.Duration
		want         sdk.State
	}{{-time.Hour, 20 * time.Hour, sdk.StateLimited}, {-5 * time.Hour, -3 * time.Hour, sdk.StateBlocked}} {
		if err := os.Chtimes(transcript, now, now.Add(c.began)); err != nil {
			t.Fatal(err)
		}
		lifts := now.Add(c.lifts)
		seen := sdk.Observation{State: sdk.StateLimited, Detail: "Access resets at " + lifts.Format("3:04 PM MST")}
		dateLimit(&seen, transcript)
		if late := seen.Until.Sub(lifts); seen.State != c.want || late < 0 || late > time.Minute {
			t.Errorf("for %s: got %+v", lifts, seen)
		}
	}
}

func TestTheUsersOwnPoliciesStayInForce(t *testing.T) {
	req := sdk.LaunchRequest{Permissions: sdk.PermissionsAsk, Mam: "/bin/mam", FilesFolder: "/files"}
	for settings, policies := range map[string]int{"{}": 2, `{"policyPaths": ["/strict"]}`: 0} {
		plan, err := Adapter.Launch(t.Context(), sdk.Home{
			Roots:   map[sdk.RootName]string{settingsRoot: write(t, settings), policiesRoot: "/own"},
			Options: map[string]string{includeMam: "False"},
		}, req)
		args := strings.Join(plan.Args, " ")
		if err != nil || strings.Count(args, "--policy=") != policies || strings.Contains(args, includeFlag) ||
			policies > 0 && !slices.Contains(plan.Args, "--policy=/own") {
			t.Errorf("with %s: got %s, %v", settings, args, err)
		}
	}
}

func TestAFolderThatItsToolsRefuseIsNamedAtOnce(t *testing.T) {
	_, err := Adapter.Launch(t.Context(), sdk.Home{}, sdk.LaunchRequest{Folder: `/a "b"`})
	if err == nil || !strings.Contains(err.Error(), "rename the folder") {
		t.Errorf("got %v", err)
	}
}

func TestAnInputBoxIsNotReadyWhileAConversationOrAQuestionIsYetToCome(t *testing.T) {
	home := sdk.Home{Roots: map[sdk.RootName]string{trustRoot: write(t, `{"/opt/bin/mam": "TRUST_PARENT"}`)}}
	for _, c := range []struct {
		screen, args string
		age          time.Duration
		want         sdk.State
	}{
		{"idle-first", "--resume id", 0, sdk.StateStarting},
		{"idle-first", "--resume id", time.Minute, sdk.StateIdle},
		{"idle-resumed", "--resume id", 0, sdk.StateIdle},
		{"idle-first", includeFlag + "/opt/binary", 0, sdk.StateStarting},
		{"idle-first", includeFlag + "/opt/bin", 0, sdk.StateIdle},
	} {
		saved, err := os.ReadFile("testdata/screens/" + c.screen + ".ansi")
		if err != nil {
			t.Fatal(err)
		}
		agent := sdk.Process{PID: 7, Started: time.Now().Add(-c.age), Argv: strings.Fields(c.args)}
		pane := sdk.Pane{Screen: string(saved), Processes: []sdk.Process{agent}}
		seen, err := Adapter.Observe(t.Context(), home, []sdk.Pane{pane})
		if err != nil || seen[0].State != c.want {
			t.Errorf("%+v: got %+v, %v", c, seen, err)
		}
	}
}
