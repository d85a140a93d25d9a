// Package mqtttest runs a real Mosquitto for one test: on loopback, and open only to
// clients with TLS, a certificate and a password.
package mqtttest

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/ground/proc"
)

const patience = 45 * time.Second

// Broker is a Mosquitto that ends with the test.
type Broker struct {
	// Config reaches it, and holds a signing key.
	Config config.Broker

	t   testing.TB
	dir string
	// conf returns its mosquitto.conf, and enter is the command through which it is run, if any.
	conf   func(port int) string
	enter  []string
	mu     sync.Mutex
	server *process
}

// New starts a broker, with any further lines for its mosquitto.conf.
func New(t testing.TB, settings ...string) *Broker {
	t.Helper()
	return NewAt(t, "127.0.0.1", nil, settings...)
}

// NewAt starts one at an address in a network namespace, which a command enters.
func NewAt(t testing.TB, host string, enter []string, settings ...string) *Broker {
	t.Helper()
	b := &Broker{t: t, dir: t.TempDir(), enter: enter}
	b.Config = config.Broker{
		Host: host, TLS: true, Username: "tester", Password: config.Secret("password-" + rand.Text()),
		Key:     config.Secret("key-" + rand.Text()),
		CACerts: b.path("ca.pem"), CertFile: b.path("client.pem"), KeyFile: b.path("client.key"),
	}
	b.writeCertificates()
	b.write("passwords", []byte(b.Config.Username+":"+string(b.Config.Password)+"\n"))
	b.run("mosquitto_passwd", "", "-U", b.path("passwords"))
	me, err := user.Current()
	b.must(err)
	b.conf = func(port int) string {
		return fmt.Sprintf(conf, me.Username, port, host, b.dir, strings.Join(settings, "\n"))
	}
	b.startOnAFreePort()
	return b
}

// Without "user", a Mosquitto that root starts drops to an account that cannot read the test's folder.
const conf = `user %s
listener %d %s
cafile %[4]s/ca.pem
certfile %[4]s/server.pem
keyfile %[4]s/server.key
require_certificate true
allow_anonymous false
password_file %[4]s/passwords
set_tcp_nodelay true
log_dest stderr
log_type error
log_type warning
log_type notice
log_type information
log_type subscribe
%[5]s
`

// StartWith starts a broker from a mosquitto.conf of the test's own, and returns its port.
func StartWith(t testing.TB, conf func(port int) string) int {
	t.Helper()
	b := &Broker{t: t, dir: t.TempDir(), conf: conf}
	b.startOnAFreePort()
	return b.Config.Port
}

func (b *Broker) startOnAFreePort() {
	b.t.Helper()
	var err error
	for range 10 {
		// Below the ephemeral ports, so that no outgoing connection takes it while the broker is stopped.
		b.Config.Port = 12000 + mathrand.IntN(20000)
		err = b.start()
		if err == nil {
			break
		}
	}
	b.must(err)
}

// Environ returns the variables with which mam reaches the broker.
func (b *Broker) Environ() []string {
	c := b.Config
	return []string{
		"MQTT_BROKER=" + c.Host, "MQTT_PORT=" + strconv.Itoa(c.Port), "MQTT_TLS=1", "MQTT_USERNAME=" + c.Username,
		"MQTT_PASSWORD=" + string(c.Password),
		"MQTT_CA_CERTS=" + c.CACerts, "MQTT_CERTFILE=" + c.CertFile, "MQTT_KEYFILE=" + c.KeyFile,
		"MAM_REMOTE_KEY=" + string(c.Key),
	}
}

// Start starts a stopped broker on its old port, with no memory of its last run.
func (b *Broker) Start() {
	b.t.Helper()
	b.must(b.start())
}

func (b *Broker) start() error {
	b.write("mosquitto.conf", []byte(b.conf(b.Config.Port)))
	server := b.spawn("mosquitto", "-c", b.path("mosquitto.conf"))
	running := func() bool { return strings.Contains(server.output(), " running\n") }
	proc.Poll(b.t.Context(), patience, func() bool { return running() || server.ended() })
	if !running() {
		server.kill()
		return fmt.Errorf("mosquitto did not start: %s", server.output())
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.server = server
	return nil
}

func (b *Broker) current() *process {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.server
}

// Stop kills the broker.
func (b *Broker) Stop() { b.current().kill() }

// Freeze suspends the broker, which leaves its links open and silent.
func (b *Broker) Freeze() { b.must(b.current().Process.Signal(syscall.SIGSTOP)) }

// Thaw lets a frozen broker go on.
func (b *Broker) Thaw() { b.must(b.current().Process.Signal(syscall.SIGCONT)) }

// Log is what the broker has said since its last start.
func (b *Broker) Log() string { return b.current().output() }

func (b *Broker) path(name string) string { return filepath.Join(b.dir, name) }

func (b *Broker) write(name string, data []byte) { b.must(os.WriteFile(b.path(name), data, 0o600)) }

func (b *Broker) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

type process struct {
	*exec.Cmd
	log  string
	done chan struct{}
}

func (b *Broker) program(name string) string {
	b.t.Helper()
	for _, folder := range []string{"", "/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin"} {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path
		}
	}
	b.t.Fatalf("%s is missing: `make mosquitto` installs it", name)
	return ""
}

func (b *Broker) spawn(name string, args ...string) *process {
	b.t.Helper()
	log, err := os.CreateTemp(b.dir, name+"-*.log")
	b.must(err)
	defer log.Close()
	argv := slices.Concat(b.enter, []string{b.program(name)}, args)
	p := &process{Cmd: exec.Command(argv[0], argv[1:]...), log: log.Name(), done: make(chan struct{})}
	p.Env, p.Stdout, p.Stderr = []string{"HOME=" + b.dir}, log, log
	b.must(p.Start())
	go func() { _ = p.Wait(); close(p.done) }()
	b.t.Cleanup(p.kill)
	return p
}

func (p *process) output() string {
	data, _ := os.ReadFile(p.log)
	return string(data)
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended
	<-p.done
}
