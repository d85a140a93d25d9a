package keeper

import (
	"slices"
	"strings"
	"testing"
)

func TestEnvironmentsAreScrubbed(t *testing.T) {
	env := strings.Fields
	caller := env("HOME=/h LC_ALL=C API_KEY=k=1 HOMEBREW=1 MAM_SESSION=old MAM_JOB_ID=1 MQTT_PASSWORD=p " +
		"MAM_REMOTE_KEY=k MAM_HOME=/m BOT=1 BOT_RUN_ID=2 BOT_HOME=/a BOT_HOME=/b")
	nested := env("A=1 TERM=old TMUX=old HERDR_PANE_ID=old HERDR_SOCKET_PATH=/old PWD=/old OLDPWD=/old")
	for want, got := range map[string][]string{
		"HOME=/h LC_ALL=C": ServerEnviron(caller),
		"HOME=/h LC_ALL=C API_KEY=k=1 HOMEBREW=1 MAM_HOME=/m BOT_HOME=/c": AgentEnviron(caller, env("BOT BOT_RUN_*"),
			map[string]string{"BOT_HOME": "/c"}),
		"A=1 HERDR_SOCKET_PATH=/old TERM=new TMUX=new PWD=/w": inPane(nested,
			env("TERM=new TMUX=new A=2 B=2"), "/w"),
		"A=1 HERDR_PANE_ID=new HERDR_SOCKET_PATH=/new PWD=/w": inPane(nested,
			env("HERDR_PANE_ID=new HERDR_SOCKET_PATH=/new"), "/w"),
	} {
		if !slices.Equal(got, env(want)) {
			t.Errorf("want %s, got %s", want, got)
		}
	}
}
