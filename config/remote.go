package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Secret is text that prints masked. JSON carries it whole, so that it can be stored: keep it out of views.
type Secret string

// Format masks the secret under every verb.
func (s Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, s.String()) }

func (s Secret) String() string {
	if s == "" {
		return ""
	}
	return "********"
}

// SecretVariables are the variables that no pane or command may inherit.
var SecretVariables = []string{"MQTT_PASSWORD", "MAM_REMOTE_KEY", "MAM_WORKER_KEY"}

const shortestKey = 16

// Broker says how to reach an MQTT broker, and how to sign what goes through it.
type Broker struct {
	Host     string `json:"host"`
	Port     int    `json:"port"`
	TLS      bool   `json:"tls,omitempty"`
	Username string `json:"username,omitempty"`
	Password Secret `json:"password,omitempty"`
	// CACerts, CertFile and KeyFile are absolute paths of PEM files.
	CACerts  string `json:"ca_certs,omitempty"`
	CertFile string `json:"certfile,omitempty"`
	KeyFile  string `json:"keyfile,omitempty"`
	// Key is the HMAC key that origins and workers share, unless a worker is enrolled with one of its own.
	Key Secret `json:"key"`
}

// Address is host:port.
func (b Broker) Address() string { return net.JoinHostPort(b.Host, strconv.Itoa(b.Port)) }

// WithKey returns the settings with a worker's own key in place of the shared one, if it has one.
func (b Broker) WithKey(own Secret) Broker {
	b.Key = cmp.Or(own, b.Key)
	return b
}

// Check says what is missing before a remote job can be sent or taken.
func (b Broker) Check() error {
	var problems []string
	note := func(wrong bool, problem string) {
		if wrong {
			problems = append(problems, problem)
		}
	}
	note(b.Host == "", "no broker is set: set MQTT_BROKER to its host name")
	note(strings.ContainsAny(b.Host, "/@ ") || strings.Count(b.Host, ":") == 1,
		"MQTT_BROKER takes a host name or address alone: the rest goes in MQTT_PORT, MQTT_TLS, "+
			"MQTT_USERNAME and MQTT_PASSWORD")
	note(b.Key == "", "no signing key is set: give the worker one with `mam worker enrol NAME` on the origin, "+
		"or set MAM_REMOTE_KEY to the same secret on every machine")
	note(b.Key != "" && len(b.Key) < shortestKey,
		fmt.Sprintf("the key is too short: give MAM_REMOTE_KEY or MAM_WORKER_KEY at least %d bytes", shortestKey))
	note(b.Password != "" && b.Username == "", "MQTT_PASSWORD is set without MQTT_USERNAME: set both")
	note(b.KeyFile != "" && b.CertFile == "", "MQTT_KEYFILE is set without MQTT_CERTFILE: set both")
	note(!b.TLS && b.CACerts+b.CertFile != "", "certificates are set but TLS is off: set MQTT_TLS=1")
	if problems == nil {
		return nil
	}
	return errors.New(strings.Join(problems, "; "))
}

func (b *Broker) settle() {
	switch {
	case b.Port != 0:
	case b.TLS:
		b.Port = 8883
	default:
		b.Port = 1883
	}
}

func verbatim[T ~string](s string) (T, error) { return T(s), nil }

//nolint:unparam // it is one of the parsers
func trimmed[T ~string](s string) (T, error) { return T(strings.TrimSpace(s)), nil }

func parseHost(s string) (string, error) { return strings.Trim(strings.TrimSpace(s), "[]"), nil }

// anchor makes a path absolute, since the supervisor reads it from another folder.
func anchor(s string) (string, error) {
	if s == "" {
		return "", nil
	}
	return filepath.Abs(s)
}

// Worker is the user's entry for one worker name: where the jobs that it takes run.
type Worker struct {
	Session string   `mapstructure:"session"`
	Command []string `mapstructure:"command"`
	// Folder is absolute, or empty.
	Folder string `mapstructure:"folder"`
}

// Worker returns the entry for a name in any letter case, which is zero if there is none.
func (c Config) Worker(name string) Worker { return c.Workers[strings.ToLower(name)] }

func (c *Config) settleWorkers(home string) error {
	for _, name := range slices.Sorted(maps.Keys(c.Workers)) {
		worker := c.Workers[name]
		if err := worker.settle(home); err != nil {
			return fmt.Errorf("%s: workers: %s: %w", c.Paths.ConfigFile, name, err)
		}
		c.Workers[name] = worker
	}
	return nil
}

func (w *Worker) settle(home string) (err error) {
	if w.Session != "" && len(w.Command) > 0 {
		return errors.New("give it a session or a command, not both")
	}
	w.Folder, err = parsePath(expandHome(w.Folder, home))
	if err != nil {
		return fmt.Errorf("folder: %w", err)
	}
	return settleCommand(w.Command, home)
}
