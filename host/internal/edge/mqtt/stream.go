package mqtt

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"sync/atomic"
)

// MaxPayload holds the largest prompt or result, however JSON has to spell it.
// A longer one reaches its handler cut short, but still longer than this.
const MaxPayload = 32 << 20

// maxPacket leaves room for the longest topic.
const maxPacket = MaxPayload + 1<<17

// stream is a connection that counts what arrives, and cuts a packet off at maxPacket. Paho
// holds a whole packet in memory before anyone can refuse it, and MQTT allows 256 MiB.
type stream struct {
	net.Conn
	// arrived counts bytes, and arriving is the length of the packet that is being read.
	arrived, arriving atomic.Int64

	in *bufio.Reader
	// packet is what is left of the present one, and excess how much was cut off its end.
	packet io.Reader
	excess int
}

func newStream(conn net.Conn) *stream {
	s := &stream{Conn: conn, packet: bytes.NewReader(nil)}
	s.in = bufio.NewReader(counting{conn, &s.arrived})
	return s
}

func (s *stream) Read(p []byte) (int, error) {
	for {
		n, err := s.packet.Read(p)
		if n > 0 {
			return n, nil
		}
		if err != io.EOF {
			return 0, err
		}
		if err := s.nextPacket(); err != nil {
			return 0, err
		}
	}
}

// nextPacket reads a packet's header: a byte for its type, and its length as a varint.
func (s *stream) nextPacket() error {
	s.arriving.Store(0)
	if _, err := s.in.Discard(s.excess); err != nil {
		return err
	}
	kind, err := s.in.ReadByte()
	if err != nil {
		return err
	}
	length, err := binary.ReadUvarint(s.in)
	if err != nil {
		return err
	}
	s.arriving.Store(int64(length))
	kept := min(length, maxPacket)
	header := binary.AppendUvarint([]byte{kind}, kept)
	s.packet, s.excess = io.MultiReader(bytes.NewReader(header), io.LimitReader(s.in, int64(kept))), int(length-kept)
	return nil
}

type counting struct {
	io.Reader
	total *atomic.Int64
}

func (c counting) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.total.Add(int64(n))
	return n, err
}
