package mqtttest

import (
	"io"
	"net"
	"strconv"
	"time"

	"mam.local/mam/config"
)

// Slow returns the settings of a way to the broker that carries only so many bytes a second in each direction.
func (b *Broker) Slow(bytesPerSecond int) config.Broker {
	b.t.Helper()
	listener, err := net.Listen("tcp", b.Config.Host+":0")
	b.must(err)
	b.t.Cleanup(func() { listener.Close() })
	slow := b.Config
	slow.Port = listener.Addr().(*net.TCPAddr).Port
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			broker, err := net.Dial("tcp", net.JoinHostPort(b.Config.Host, strconv.Itoa(b.Config.Port)))
			if err != nil {
				client.Close()
				continue
			}
			go carry(broker, client, bytesPerSecond)
			go carry(client, broker, bytesPerSecond)
		}
	}()
	return slow
}

func carry(to io.WriteCloser, from io.Reader, bytesPerSecond int) {
	defer to.Close()
	for chunk := make([]byte, 8<<10); ; {
		n, err := from.Read(chunk)
		if err != nil {
			return
		}
		time.Sleep(time.Duration(n) * time.Second / time.Duration(bytesPerSecond))
		if _, err := to.Write(chunk[:n]); err != nil {
			return
		}
	}
}
