package mqtttest

import (
	"io"
	"net"
	"strconv"
	"sync/atomic"
	"time"
)

// SlowLink is a way to a broker that carries only so many bytes a second in each direction.
type SlowLink struct {
	// Variable makes mam take this way.
	Variable string
	// Connections counts those that were made, and Carried the bytes of both directions.
	Connections, Carried atomic.Int64
}

// Slow opens such a way, until the test ends.
func (b *Broker) Slow(bytesPerSecond int) *SlowLink {
	b.t.Helper()
	listener, err := net.Listen("tcp", b.Config.Host+":0")
	b.must(err)
	b.t.Cleanup(func() { listener.Close() })
	_, port, err := net.SplitHostPort(listener.Addr().String())
	b.must(err)
	link := &SlowLink{Variable: "MQTT_PORT=" + port}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			link.Connections.Add(1)
			broker, err := net.Dial("tcp", net.JoinHostPort(b.Config.Host, strconv.Itoa(b.Config.Port)))
			if err != nil {
				client.Close()
				continue
			}
			go link.carry(broker, client, bytesPerSecond)
			go link.carry(client, broker, bytesPerSecond)
		}
	}()
	return link
}

func (l *SlowLink) carry(to io.WriteCloser, from io.Reader, bytesPerSecond int) {
	defer to.Close()
	for chunk := make([]byte, 8<<10); ; {
		n, err := from.Read(chunk)
		if err != nil {
			return
		}
		time.Sleep(time.Duration(n) * time.Second / time.Duration(bytesPerSecond))
		l.Carried.Add(int64(n))
		if _, err := to.Write(chunk[:n]); err != nil {
			return
		}
	}
}
