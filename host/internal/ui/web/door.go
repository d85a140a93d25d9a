package web

import (
	"cmp"
	"context"
	secret "crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
)

// Address is where a workspace is served. It is kept between starts, since a browser files drafts under the port.
//
// The token is the first part of every path, and never a cookie, which a browser would also send to whatever an agent
// serves on another port.
type Address struct {
	Port  uint16 `json:"port"`
	Token string `json:"token"`
}

// Root is the path of the board, with which every other begins.
func (a Address) Root() string { return "/" + a.Token + "/" }

// URL is that of the board.
func (a Address) URL() string { return "http://" + a.socket() + a.Root() }

func (a Address) socket() string { return fmt.Sprintf("127.0.0.1:%d", a.Port) }

// Door is an address that this process listens at.
type Door struct {
	Address
	listener net.Listener
	unlock   func()
}

// ErrServed comes with a door that has only its address.
var ErrServed = errors.New("another `mam web` serves this workspace: end that one first")

const (
	// A first port is drawn from below those of the checkouts, and those that the system hands out.
	firstPort, ports = 16000, 4000
	tokenLength      = 26
)

// OpenDoor listens at a workspace's address, with another port if one is given.
func OpenDoor(ctx context.Context, state, workspace string, port uint16, newToken bool) (*Door, error) {
	dir := filepath.Join(state, "web", filepath.Base(git.Shelf(state, workspace)))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	d, file := new(Door), filepath.Join(dir, "address.json")
	var err error
	// The last server may be just ending.
	d.unlock, err = proc.Lock(ctx, dir, 1500*time.Millisecond)
	kept, _ := os.ReadFile(file)
	_ = json.Unmarshal(kept, &d.Address) // what is missing or damaged is made anew
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return d, ErrServed
	} else if err != nil {
		return nil, err
	}
	if newToken || len(d.Token) < tokenLength {
		d.Token = strings.ToLower(secret.Text())
	}
	err = d.listen(cmp.Or(port, d.Port))
	if err == nil {
		kept, _ = json.Marshal(d.Address)
		err = os.WriteFile(file, kept, 0o600)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Door) listen(port uint16) (err error) {
	for range 20 {
		d.Port = cmp.Or(port, firstPort+rand.N[uint16](ports))
		d.listener, err = net.Listen("tcp4", d.socket())
		if err == nil {
			return nil
		}
	}
	// A page that was left open has been knocking there, with the token.
	return fmt.Errorf("%w: end what has that port, or move with `mam web --port PORT --new-token`", err)
}

// Close lets another process have the address.
func (d *Door) Close() {
	if d.listener != nil {
		d.listener.Close()
	}
	d.unlock()
}
