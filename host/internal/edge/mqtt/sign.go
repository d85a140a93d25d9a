package mqtt

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"

	"mam.local/mam/config"
)

// Unsigned is what data.hmac_sig holds while the signature is computed.
const Unsigned = "0000000000000000000000000000000000000000000000000000000000000000"

// Sign returns a copy of a JSON payload with the signature in data.hmac_sig.
// A payload that lacks the field comes back as it is, and Verify refuses it.
func Sign(key config.Secret, topic string, payload []byte) []byte {
	signed := bytes.Clone(payload)
	if at, ok := locate(payload); ok {
		copy(signed[at:], signature(key, topic, payload, at))
	}
	return signed
}

// Verify says why a payload was not signed with this key for this topic, if it was not.
func Verify(key config.Secret, topic string, payload []byte) error {
	at, ok := locate(payload)
	switch {
	case key == "":
		return errors.New("there is no key to check its signature with")
	case !ok:
		return errors.New("it is not JSON with a signature of 64 characters in data.hmac_sig")
	case !hmac.Equal(payload[at:at+len(Unsigned)], signature(key, topic, payload, at)):
		return errors.New("its signature is wrong: it was forged or changed, " +
			"or the machines' keys differ: check MAM_WORKER_KEY, or else MAM_REMOTE_KEY")
	}
	return nil
}

func signature(key config.Secret, topic string, payload []byte, at int) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	for _, part := range [][]byte{[]byte(topic + "\n"), payload[:at], []byte(Unsigned), payload[at+len(Unsigned):]} {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// locate returns the offset of the signature's first character.
// It follows the JSON's structure, since a prompt may hold any text.
func locate(payload []byte) (at int, ok bool) {
	data, dataAt := member(payload, "data")
	value, valueAt := member(data, "hmac_sig")
	return dataAt + valueAt + 1, len(value) == len(Unsigned)+2 && value[0] == '"' && json.Valid(payload)
}

// member returns the bytes of an object's first member of this name, and their offset.
func member(object []byte, name string) (value json.RawMessage, at int) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return nil, 0
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		if key == name {
			return value, int(decoder.InputOffset()) - len(value)
		}
	}
	return nil, 0
}
