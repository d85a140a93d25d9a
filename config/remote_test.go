package config_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"mam.local/mam/config"
)

func envFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), ".env")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return "MAM_ENV_FILE=" + path
}

func TestTheEnvFileLiesBetweenTheEnvironmentAndTheUsersFile(t *testing.T) {
	file := envFile(t, "\ufeffMQTT_BROKER=file\r\n\r\n# note\r\nOTHER junk\r\nexport MQTT_USERNAME = 'file'\r\n"+
		"MQTT_TLS=1 # on\r\nMQTT_CA_CERTS=ca.pem\r\n")
	c, err := load(t, "mqtt_broker: user\nremote_key: 0123456789012345\n", "mqtt_port: 1\nworkers: {a: {command: x}}",
		file, "MQTT_USERNAME=env")
	must(t, err)
	certs, err := filepath.Abs("ca.pem")
	must(t, err)
	want := config.Broker{Host: "file", Port: 8883, TLS: true, Username: "env", CACerts: certs, Key: "0123456789012345"}
	if c.Broker != want || c.Workers != nil || len(c.Warnings) != 2 {
		t.Errorf("got %+v, %v, %q", c.Broker, c.Workers, c.Warnings)
	}
	must(t, c.Broker.Check())
}

func TestAPasswordInTheEnvFileIsTakenAsWrittenOrRefusedUnsaid(t *testing.T) {
	for written, want := range map[string]config.Secret{
		`pa$HOME#1=`: `pa$HOME#1=`, `'a "b" #\\' # note`: `a "b" #\\`, `"a \"b\" $c\n"`: `a "b" $c\n`,
		`it's 암호 `: `it's 암호`, `"hunter2`: "", `'hunter2' more`: "",
	} {
		c, err := load(t, "", "", envFile(t, "MQTT_PASSWORD="+written))
		if c.Broker.Password != want || (err != nil) != (want == "") || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%s: got %q, %v", written, string(c.Broker.Password), err)
		}
	}
	if _, err := load(t, "", "", "MAM_ENV_FILE="+filepath.Join(t.TempDir(), "missing")); err == nil {
		t.Error("a missing file passed")
	}
}

func TestCheckSaysWhatIsMissing(t *testing.T) {
	for env, want := range map[string]string{
		"": "MQTT_BROKER", "MQTT_BROKER=a": "MAM_REMOTE_KEY", "MAM_REMOTE_KEY=hunter2": "16 bytes",
		"MQTT_PASSWORD=hunter2":           "MQTT_USERNAME",
		"MQTT_BROKER=mqtt://me:hunter2@a": "alone", "MQTT_CA_CERTS=/ca": "MQTT_TLS=1",
		"MQTT_KEYFILE=/key": "MQTT_CERTFILE",
	} {
		c, err := load(t, "", "", env)
		must(t, err)
		if got := fmt.Sprint(c.Broker.Check()); !strings.Contains(got, want) || strings.Contains(got, "hunter2") ||
			c.Broker.Port != 1883 {
			t.Errorf("%s: got %s, port %d", env, got, c.Broker.Port)
		}
	}
}

func TestASecretIsMaskedInPrintAndWholeInJSON(t *testing.T) {
	b := config.Broker{Password: "hunter2", Key: "hunter2"}
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d", "%x"} {
		if got := fmt.Sprintf(verb, b); strings.Contains(got, "hunter2") || strings.Contains(got, "68756e74") {
			t.Errorf("%s: %s", verb, got)
		}
	}
	data, err := json.Marshal(b)
	must(t, err)
	var back config.Broker
	must(t, json.Unmarshal(data, &back))
	if back != b {
		t.Errorf("got %s", data)
	}
}

func TestASecretThatIsNotValidYAMLIsNotRepeated(t *testing.T) {
	for _, written := range []string{
		"*hunter2", "{hunter2}", "{{hunter2}}", "[hunter2", "!hunter2!x", "&hunter2", "!hunter2", "!!null hunter2",
	} {
		if _, err := load(t, "mqtt_password: "+written, ""); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%s: %v", written, err)
		}
	}
}

func TestAWorkerRunsASessionOrACommand(t *testing.T) {
	c, err := load(t, "workers:\n  Build:\n    command: ~/run 'a b' $X\n    folder: ~/src\n  gpu:\n    session: main\n",
		"", "HOME=/h")
	must(t, err)
	want := config.Worker{Command: []string{"/h/run", "a b", "$X"}, Folder: "/h/src"}
	if !reflect.DeepEqual(c.Worker("BUILD"), want) || c.Worker("gpu").Session != "main" {
		t.Errorf("got %+v", c.Workers)
	}
	for entry, want := range map[string]string{
		"session: a, command: b": "not both", "command: ./run": "absolute", "folder: src": "absolute",
		"sesion: a": "sesion",
	} {
		if _, err := load(t, "workers: {w: {"+entry+"}}", ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}
