package suites

import (
	"net"
	"testing"
)

func TestAServerOnLoopback(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	if _, err := net.Dial("tcp", server.Addr().String()); err != nil {
		t.Fatal(err)
	}
}
