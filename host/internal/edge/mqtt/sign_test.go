package mqtt_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/mqtt"
)

// The vector of docs/reference/remote.md. Its signature comes from openssl.
const (
	key      = "an-example-key-not-for-use"
	topic    = "python/mqtt/jobs/0a1b2c3d/events"
	unsigned = `{"schema_version":1,"seq":1,"job_id":"0a1b2c3d","event":"started",` +
		`"timestamp":"2026-01-01T00:00:00Z","detail":"","data":{"hmac_sig":"` + mqtt.Unsigned + `"}}`
	signature = "48b750e6d9a733d61b21f0c13fb14c02647999a6e7527bfe3f24b83f1b5354fd"
)

func TestTheVectorIsSignedAsOpenSSLSignsIt(t *testing.T) {
	signed := mqtt.Sign(key, topic, []byte(unsigned))
	if string(signed) != strings.Replace(unsigned, mqtt.Unsigned, signature, 1) {
		t.Errorf("got %s", signed)
	}
	must(t, mqtt.Verify(key, topic, signed))
}

func TestAnyChangeBreaksTheSignature(t *testing.T) {
	signed := mqtt.Sign(key, topic, []byte(unsigned))
	for i := range signed {
		changed := bytes.Clone(signed)
		changed[i] ^= 0x20
		if mqtt.Verify(key, topic, changed) == nil || mqtt.Verify(key, topic, signed[:i]) == nil {
			t.Fatalf("a change or a cut at byte %d passed", i)
		}
	}
	for name, err := range map[string]error{
		"another key":   mqtt.Verify(key+"x", topic, signed),
		"another topic": mqtt.Verify(key, topic+"x", signed),
		"no key":        mqtt.Verify("", topic, mqtt.Sign("", topic, []byte(unsigned))),
		"no signature":  mqtt.Verify(key, topic, []byte(unsigned)),
		"a suffix":      mqtt.Verify(key, topic, append(signed, ' ')),
	} {
		if err == nil {
			t.Errorf("%s passed", name)
		}
	}
	for _, payload := range []string{
		"", "[]", "null", `{"data":null}`, `{"data":{"hmac_sig":"0"}}`, `{"hmac_sig":"` + mqtt.Unsigned + `"}`,
	} {
		if mqtt.Verify(key, topic, mqtt.Sign(key, topic, []byte(payload))) == nil {
			t.Errorf("%q passed", payload)
		}
	}
}

func TestOnlyTheSignatureFieldIsFilledWhateverLooksLikeIt(t *testing.T) {
	field := `"hmac_sig" : "` + mqtt.Unsigned + `"`
	prompt, err := json.Marshal(`작업 {"data":{` + field + `}}`)
	must(t, err)
	decoys := `"prompt":` + string(prompt) + `, "inner":{` + field + `,"data":{` + field + `}}`
	payload := "\n{ " + decoys + "," + field + `, "data" :` + "\r\n{" + decoys + "," + field + " ," + decoys + "}," +
		decoys + "}"
	signed := mqtt.Sign(key, topic, []byte(payload))
	must(t, mqtt.Verify(key, topic, signed))
	var message struct {
		Data struct {
			Signature string `json:"hmac_sig"`
		}
	}
	must(t, json.Unmarshal(signed, &message))
	if got := message.Data.Signature; got == mqtt.Unsigned ||
		strings.Replace(string(signed), got, mqtt.Unsigned, 1) != payload {
		t.Errorf("got %s", signed)
	}
}
