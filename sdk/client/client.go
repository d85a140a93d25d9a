// Package client runs one plugin binary in the sandbox and presents it as an
// [sdk.Adapter]. It bounds every call, checks every answer, replaces a process
// that has failed or gone stale, and resolves an adapter's root templates.
//
// A program that uses it calls [sandbox.Main] first.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/internal/pb"
	"mam.local/mam/sdk/sandbox"
)

const (
	// Prefix begins the name of every plugin binary.
	Prefix = "mam-plugin-"
	// DefaultTimeout bounds a call, the plugin's start included.
	DefaultTimeout = 5 * time.Second
	// searchFactor lengthens the bound of the calls that may read a whole home.
	searchFactor = 12
)

// ErrClosed is the answer of a client that has been closed.
var ErrClosed = errors.New("already closed")

// Config says which plugin to run, and what it may read.
type Config struct {
	// Path is the plugin's binary, an absolute path.
	Path string
	// Roots are physical paths, as [Resolve] returns them. They need not exist.
	Roots []string
	// Timeout replaces [DefaultTimeout]. List and Purge get twelve times as long.
	Timeout time.Duration
	// Log receives the plugin's output. It may be nil.
	Log hclog.Logger
}

// Client is one plugin with one set of roots. It is safe for concurrent use.
type Client struct {
	config Config
	name   string

	mu      sync.Mutex
	current *process
	// live counts the calls in flight on each process that has not been ended.
	live   map[*process]int
	closed bool
}

var _ sdk.Adapter = (*Client)(nil)

// New starts nothing: the first call does. Close the client when done.
func New(config Config) *Client {
	name := strings.TrimPrefix(filepath.Base(config.Path), Prefix)
	config.Roots = slices.Clone(config.Roots)
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	if config.Log == nil {
		config.Log = hclog.NewNullLogger()
	}
	config.Log = config.Log.Named(name)
	return &Client{config: config, name: name, live: map[*process]int{}}
}

// Close ends the plugin's processes, and fails the calls in flight.
func (c *Client) Close() {
	c.mu.Lock()
	live := c.live
	c.live, c.current, c.closed = nil, nil, true
	c.mu.Unlock()
	for p := range live {
		p.end(ErrClosed)
	}
}

// Level starts the plugin if it has to, and reports the sandbox around it.
func (c *Client) Level(ctx context.Context) (level sandbox.Level, err error) {
	err = c.do(ctx, "start", c.config.Timeout, func(_ context.Context, p *process) error {
		level = p.level
		return nil
	})
	return level, err
}

// ask makes one call, and gives out no part of an answer that fails its check.
func ask[Request, Reply, Answer any](ctx context.Context, c *Client, what string, bound time.Duration,
	send func(pb.AdapterClient, context.Context, Request, ...grpc.CallOption) (Reply, error),
	req Request, read func(Reply) (Answer, error),
) (answer Answer, err error) {
	var reply Reply
	err = c.do(ctx, what, bound, func(ctx context.Context, p *process) (err error) {
		reply, err = send(p.rpc, ctx, req)
		return err
	})
	if err != nil {
		return answer, err
	}
	checked, err := read(reply)
	if err != nil {
		return answer, fmt.Errorf("plugin %s: %s: bad answer: %w; report this to the plugin's author",
			c.name, what, err)
	}
	return checked, nil
}

func (c *Client) do(
	ctx context.Context, what string, bound time.Duration, use func(context.Context, *process) error,
) error {
	// A timer and not a deadline, which gRPC would pass on: the plugin's own
	// expiry would then race ours, and look like an answer.
	ctx, cancel := withBound(ctx, bound)
	defer cancel()
	retry, err := c.attempt(ctx, false, use)
	if retry {
		_, err = c.attempt(ctx, true, use)
	}
	if err != nil {
		return fmt.Errorf("plugin %s: %s: %w", c.name, what, err)
	}
	return nil
}

// withBound ends with ctx or after the bound, but shows no deadline.
func withBound(ctx context.Context, bound time.Duration) (context.Context, func()) {
	bounded, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	if ctx.Err() != nil {
		cancel(ctx.Err())
	}
	detach := context.AfterFunc(ctx, func() { cancel(ctx.Err()) })
	timer := time.AfterFunc(bound, func() {
		cancel(fmt.Errorf("no answer in %s: %w", bound, context.DeadlineExceeded))
	})
	return bounded, func() {
		detach()
		timer.Stop()
		cancel(nil)
	}
}

// attempt asks for a retry when the process died and another call may be to
// blame. Calls only read, so they can be repeated; the retry gets a process to
// itself, where a guilty call can fail nobody else.
func (c *Client) attempt(
	ctx context.Context, alone bool, use func(context.Context, *process) error,
) (retry bool, err error) {
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	p, err := c.acquire(alone)
	if err != nil {
		return false, err
	}
	healthy := false
	defer func() { c.release(p, healthy) }()
	if err := p.await(ctx); err != nil {
		return false, err
	}
	err = use(ctx, p)
	switch failure := status.Convert(err); {
	case err == nil:
		healthy = true
		return false, nil
	case ctx.Err() != nil:
		return false, context.Cause(ctx)
	case failure.Code() == codes.Unimplemented:
		healthy = true
		return false, sdk.ErrUnsupported
	case failure.Code() == codes.Unknown:
		healthy = true
		return false, errors.New(quotable(failure.Message()))
	case failure.Code() == codes.ResourceExhausted:
		return false, fmt.Errorf("message too large: %s", quotable(failure.Message()))
	default:
		return p.uses.Load() > 1, explain(p.life, errors.New(quotable(failure.Message())))
	}
}

func (c *Client) acquire(alone bool) (*process, error) {
	world, err := survey(c.config)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, ErrClosed
	}
	p := c.current
	if alone {
		p = start(c.config, world)
	} else if p == nil || p.world != world || p.life.Err() != nil {
		if p != nil && c.live[p] == 0 {
			c.live[p]++
			go c.release(p, false)
		}
		p = start(c.config, world)
		c.current = p
	}
	c.live[p]++
	p.uses.Add(1)
	return p, nil
}

// release ends a process once it is no longer the current one and its last call has returned.
func (c *Client) release(p *process, healthy bool) {
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return
	}
	if !healthy && c.current == p {
		c.current = nil
	}
	c.live[p]--
	spent := c.live[p] == 0 && c.current != p
	c.mu.Unlock()
	if spent {
		p.end(ErrClosed)
		// Only now, so that a Close meanwhile still waits for it.
		c.mu.Lock()
		delete(c.live, p)
		c.mu.Unlock()
	}
}
