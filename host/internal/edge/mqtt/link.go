package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"

	"mam.local/mam/config"
)

const (
	qos = 1
	// keepAlive is how long the broker is asked to bear with a client from which no whole packet comes.
	keepAlive = 10 * time.Minute
)

var errRefused = errors.New("the broker refused the subscription: check its access rules for this user")

// link is one connection. Each has a paho client of its own, since one that reconnects sends old messages again.
type link struct {
	client paho.Client
	stream *stream
	// leaving is the size of the payloads that the broker has yet to acknowledge.
	leaving atomic.Int64
	// alive ends with the connection, and its cause says why.
	alive context.Context
	drop  context.CancelCauseFunc
}

// connect makes one attempt, within ctx. The connection lasts no longer than life.
func connect(ctx, life context.Context, b config.Broker, receive paho.MessageHandler) (*link, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
	defer cancel()
	conn, err := open(ctx, b)
	if err != nil {
		return nil, err
	}
	l := &link{stream: newStream(conn)}
	l.alive, l.drop = context.WithCancelCause(life)
	context.AfterFunc(l.alive, func() { _ = conn.Close() })
	// MQTT 3.1.1 promises client ids of up to 23 letters and digits. The address is unused, as the socket is open.
	l.client = paho.NewClient(paho.NewClientOptions().AddBroker("tcp://broker.invalid").
		SetCustomOpenConnectionFn(func(*url.URL, paho.ClientOptions) (net.Conn, error) { return l.stream, nil }).
		SetProtocolVersion(4).SetClientID("mam" + rand.Text()[:20]).SetCleanSession(true).SetAutoReconnect(false).
		SetUsername(b.Username).SetPassword(string(b.Password)).
		SetKeepAlive(keepAlive).SetPingTimeout(keepAlive).
		SetDefaultPublishHandler(receive).SetLogger(slog.New(slog.DiscardHandler)).
		SetConnectionLostHandler(func(_ paho.Client, err error) {
			l.drop(fmt.Errorf("the connection was lost: %w", err))
		}))
	if _, err := l.await(ctx, l.client.Connect); err != nil {
		l.drop(err)
		return nil, withHint(err, b)
	}
	// Paho takes a socket that was closed on this side for a deliberate end, and would keep its goroutines.
	context.AfterFunc(l.alive, func() { l.client.Disconnect(0) })
	go l.ping()
	go l.watch()
	return l, nil
}

// withHint names the likely setting when a broker turns us away.
func withHint(err error, b config.Broker) error {
	switch {
	case errors.Is(err, packets.ErrorRefusedNotAuthorised), errors.Is(err, packets.ErrorRefusedBadUsernameOrPassword):
		return fmt.Errorf("%w (it refuses this login: check MQTT_USERNAME and MQTT_PASSWORD)", err)
	case !errors.Is(err, packets.ErrorNetworkError):
		return err
	case !b.TLS:
		return fmt.Errorf("%w (if the broker speaks TLS, set MQTT_TLS=1)", err)
	default:
		return fmt.Errorf("%w (if the broker wants a client certificate, check MQTT_CERTFILE and MQTT_KEYFILE)", err)
	}
}

func open(ctx context.Context, b config.Broker) (net.Conn, error) {
	if !b.TLS {
		return new(net.Dialer).DialContext(ctx, "tcp", b.Address())
	}
	for _, path := range []string{b.CACerts, b.CertFile, b.KeyFile} {
		// To read a pipe or a device might never end.
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf(
				"%s is not a regular file: check MQTT_CA_CERTS, MQTT_CERTFILE and MQTT_KEYFILE", path)
		}
	}
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if b.CACerts != "" {
		pem, err := os.ReadFile(b.CACerts)
		if err != nil {
			return nil, fmt.Errorf("MQTT_CA_CERTS: %w", err)
		}
		settings.RootCAs = x509.NewCertPool()
		if !settings.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("MQTT_CA_CERTS: %s holds no PEM certificate", b.CACerts)
		}
	}
	if b.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(b.CertFile, cmp.Or(b.KeyFile, b.CertFile))
		if err != nil {
			return nil, fmt.Errorf("MQTT_CERTFILE and MQTT_KEYFILE: %w", err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return (&tls.Dialer{Config: settings}).DialContext(ctx, "tcp", b.Address())
}

// await sends a request and waits for its acknowledgement. Paho can block in the sending too.
func (l *link) await(ctx context.Context, send func() paho.Token) (paho.Token, error) {
	if err := cmp.Or(context.Cause(l.alive), ctx.Err()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	overdue := l.overdue()
	answered := make(chan paho.Token, 1)
	go func() {
		token := send()
		select {
		case <-token.Done():
			answered <- token
		case <-ctx.Done():
		}
	}()
	for {
		select {
		case token := <-answered:
			return token, token.Error()
		case <-l.alive.Done():
			return nil, context.Cause(l.alive)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(lookEvery):
			// This shows an outage sooner than a ping does, and keeps the message from going out late.
			if overdue() {
				l.drop(errSilent)
			}
		}
	}
}

func (l *link) publish(ctx context.Context, topic string, payload []byte) error {
	l.leaving.Add(int64(len(payload)))
	defer l.leaving.Add(-int64(len(payload)))
	_, err := l.await(ctx, func() paho.Token { return l.client.Publish(topic, qos, false, payload) })
	return err
}

func (l *link) subscribe(ctx context.Context, topic string) error {
	token, err := l.await(ctx, func() paho.Token { return l.client.Subscribe(topic, qos, nil) })
	if err != nil {
		return err
	}
	if granted, ok := token.(*paho.SubscribeToken); ok && granted.Result()[topic] > qos {
		return fmt.Errorf("%s: %w", topic, errRefused)
	}
	return nil
}
