package scenario

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/user"
	"regexp"
	"strings"
	"testing"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/mqtttest"
)

// enrol returns a worker's new key.
func enrol(origin *rig.World, name string) string {
	return strings.TrimSpace(origin.OK("worker", "enrol", name).Stdout)
}

// signedAt returns a message with some words replaced, as whoever has a key could send it at some time.
func signedAt(w *rig.World, m mqtttest.Message, key config.Secret, at time.Time, replacements ...string) []byte {
	var fields struct {
		Data struct {
			Signature string `json:"hmac_sig"`
			Stamp     int64
		}
	}
	w.Must(json.Unmarshal(m.Payload, &fields))
	replacements = append(replacements, fields.Data.Signature, mqtt.Unsigned,
		fmt.Sprint(fields.Data.Stamp), fmt.Sprint(at.UnixMicro()))
	payload := strings.NewReplacer(replacements...).Replace(string(m.Payload))
	return mqtt.Sign(key, m.Topic, []byte(payload))
}

func TestAnEnrolledWorkerAloneSpeaksForItsNameUntilItIsRevoked(t *testing.T) {
	p := newPair(t, slowOnBig)
	shared, own, other := string(p.broker.Config.Key), enrol(p.World, "Big"), enrol(p.World, "other")
	impostor := p.big.Start("worker", "--name", "big")
	impostor.AwaitStderr("Serving")
	p.Run("doctor", "--worker", "big").Exits(1, "it does not answer")
	if said := end(impostor).Stderr; !strings.Contains(said, "forged, or signed with another key") {
		t.Errorf("with the shared key, the worker said %s", said)
	}

	p.big = p.big.With("MAM_WORKER_KEY="+own+"\r\n", "MAM_REMOTE_KEY=")
	worker, overheard := p.serve(), p.broker.Sub("#")
	p.add("One")
	p.run("--agent remote:big,example --detach").Exits(0)
	p.awaitStep("t1:implement:1")
	started := overheard.Await(`"event":"started"`)
	order := overheard.Await(`"errand":"create"`)
	// Another worker signs for big's topic, and for its own about big's step.
	p.OK("task", "add", "Has the origin listen to the other", "--agent", "remote:other", "--after", "t1")
	elsewhere := started
	elsewhere.Topic = strings.Replace(started.Topic, "/big/", "/other/", 1)
	forge := func(m mqtttest.Message, key string, replacements ...string) {
		p.broker.Pub(m.Topic, signedAt(p.World, m, config.Secret(key), time.Now(), replacements...))
	}
	ending := []string{`"event":"started"`, `"event":"completed"`, `"seq":3`, `"seq":4`}
	p.Await("the forgeries to be dropped", func() bool {
		forge(started, shared, ending...)
		forge(started, other, ending...)
		forge(elsewhere, other, ending...)
		log := p.Read(p.State + "/" + supervisor.LogFile)
		return strings.Contains(log, "forged") && strings.Contains(log, "about another job")
	})
	forge(order, other, `"event":"sync"`, `"event":"cancel"`)
	worker.AwaitStderr("forged")
	p.Run("task", "list").Exits(0, "implement on remote:big")

	p.OK("task", "cancel", "t2")
	p.OK("worker", "revoke", "remote:big")
	p.Run("task", "wait").Exits(0, "1 merged")
	p.expect("git show mam/next:t1", "origin")
	p.Do("remote:big", "hello").Exits(1, "revoked")
	p.Run("worker", "list").Exits(0, "revoked", "own")
	p.add("Three")
	p.run("--agent remote:big").Exits(1, "revoked")
	p.run("--agent remote:big,example").Exits(0, "warning", "the key of big is revoked", "2 merged")
	p.Run("worker", "revoke", "stranger").Exits(1, "is not enrolled")
	for _, m := range overheard.Messages() {
		if bytes.Contains(m.Payload, []byte(own)) {
			t.Errorf("the key has crossed the broker: %s", m)
		}
	}
}

func TestTextJobsGoByAWorkersOwnKeyOrElseByTheSharedOne(t *testing.T) {
	m := twoMachines(t)
	m.there.Configure("workers: {shell: {command: sh}, keyed: {command: sh}}")
	m.worker("shell")
	// This is how a release from before enrolment takes its key.
	m.there = m.there.With("MAM_REMOTE_KEY=" + enrol(m.here, "keyed"))
	m.worker("keyed")
	m.here.Do("remote:shell", "echo shared").Exits(0, "shared")
	m.here.With("MAM_REMOTE_KEY=").Do("remote:keyed", "echo own").Exits(0, "own")
	enrol(m.here, "shell")
	m.here.Do("remote:shell", "echo never", "--queue-timeout", "1").Exits(1, "target_not_found")
	m.here.OK("worker", "revoke", "shell", "--forget")
	m.here.Do("remote:shell", "echo again").Exits(0, "again")
}

func TestTheManualsBrokerCarriesABacklogAndKeepsEachWorkerToItsOwnTopics(t *testing.T) {
	w := rig.OnTmux(t)
	dir := w.Mkdir(w.Dir, "mosquitto")
	page := strings.NewReplacer("/etc/mosquitto/mam", dir, "broker.example", "localhost").
		Replace(pages(t)["docs/guides/set-up-a-broker.md"])
	block := func(language string) string {
		return regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```").FindStringSubmatch(page)[1]
	}
	me, err := user.Current()
	w.Must(err)
	w.Spawn("sh", "-ec", "chown() { :; }\n"+block("sh")).Result().Exits(0)
	w.Write(dir+"/acl", block("text"))
	port := mqtttest.StartWith(t, func(port int) string {
		listener := fmt.Sprintf("user %s\nlistener %d 127.0.0.1", me.Username, port)
		return strings.Replace(block("ini"), "listener 8883", listener, 1)
	})
	login := func(w *rig.World, name string) *rig.World {
		return w.With("MQTT_BROKER=localhost", fmt.Sprint("MQTT_PORT=", port), "MQTT_TLS=1",
			"MQTT_CA_CERTS="+dir+"/ca.pem", "MQTT_USERNAME="+name,
			"MQTT_PASSWORD="+strings.TrimSpace(w.Read(dir+"/"+name+".password")))
	}
	depot := "MAM_GIT_REMOTE=" + w.Dir + "/depot.git"
	p := pair{project: newProject(login(w, "laptop").With(depot), "")}
	p.sh("git init -q --bare " + w.Dir + "/depot.git")
	p.big = login(rig.New(t, mux.Tmux), "big").With(depot, "MAM_WORKER_KEY="+enrol(p.World, "big"))
	p.big.Configure("workers: {big: {command: sh}}")

	p.big.Run("doctor", "--worker", "big").Exits(0, "over TLS", "lets this machine be", "takes a push")
	p.big.Run("doctor", "--worker", "other").Exits(1, "access list")
	p.big.With("MQTT_PASSWORD=wrong").Run("doctor", "--worker", "big").Exits(1, "refuses this login")
	p.big.With("MAM_GIT_REMOTE="+w.Dir+"/none").Run("doctor").Exits(0, "warn  git remote")
	p.serve("--validate", p.gate())
	p.Run("doctor").Exits(0, "it offers 1 slot for example", "takes a push")
	p.add("One")
	p.run("--agent remote:big").Exits(0, "1 merged", "GATE")
	p.Do("remote:big", "echo text").Exits(0, "text")

	// With the right key and another worker's login, nothing gets through in either direction.
	impostor := p.big.With("MAM_WORKER_KEY="+enrol(p.World, "other")).Start("worker", "--name", "other")
	impostor.AwaitStderr("check its access list")
	p.Run("doctor", "--worker", "other").Exits(1, "it does not answer")
	login(p.World, "big").Run("doctor", "--worker", "big").Exits(1, "it does not answer")
}
