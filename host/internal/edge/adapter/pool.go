// Package adapter finds the installed plugins and lends them to the rest of
// the host as agents. It owns their processes, one for each plugin and set of
// roots, and the cache of their descriptions.
package adapter

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/sdk/client"
	"mam.local/mam/sdk/sandbox"
)

// Options configure a [Pool].
type Options struct {
	// Dirs are searched in order for mam-plugin-<name>. They are never PATH or a
	// workspace, so a relative one is ignored. The first also holds the [Store].
	Dirs []string
	// Program is a link to mam. After Dirs, the folder that it leads to is searched: an upgrade moves that.
	Program string
	// CacheDir keeps descriptions between commands, and launch plans' files. It need not exist, and may be empty.
	CacheDir string
	// SystemTemp is the value of ${SYSTEM_TEMP}. Empty means /tmp.
	SystemTemp string
	// Log receives the plugins' output. It may be nil.
	Log hclog.Logger
}

// Pool holds the plugins' processes. It is safe for concurrent use.
type Pool struct {
	options Options

	mu sync.Mutex
	// shared holds the clients that agents use, by binary and roots.
	shared map[string]*loan
	// latest holds the binary that was last opened under each name.
	latest map[string]string
	// open holds every client that Close must end, and is nil afterwards.
	open         map[*client.Client]bool
	descriptions map[string]described
}

// NewPool starts nothing and reads nothing.
func NewPool(options Options) *Pool {
	if options.Log == nil {
		options.Log = hclog.NewNullLogger()
	}
	return &Pool{
		options:      options,
		shared:       map[string]*loan{},
		latest:       map[string]string{},
		open:         map[*client.Client]bool{},
		descriptions: map[string]described{},
	}
}

// Close kills the plugins' processes. Calls in flight, and later ones, fail.
func (p *Pool) Close() {
	p.mu.Lock()
	open := p.open
	p.open = nil
	p.mu.Unlock()
	var closing sync.WaitGroup
	for c := range open {
		closing.Go(c.Close)
	}
	closing.Wait()
}

// Level launches a plugin, and reports the sandbox that it really got.
func (p *Pool) Level(ctx context.Context, name string) (sandbox.Level, error) {
	plugin, _, err := p.current(ctx, name)
	if err != nil {
		return sandbox.Level{}, err
	}
	c, done := p.borrow(plugin)
	defer done()
	return c.Level(ctx)
}

// borrow returns a client with no roots, for one question.
func (p *Pool) borrow(plugin Plugin) (c *client.Client, done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c = p.newClient(plugin, nil)
	return c, func() { p.end(c) }
}

// loan is a client that agents share.
type loan struct {
	client *client.Client
	plugin Plugin
	calls  int
}

// share lends a client for one call.
func (p *Pool) share(plugin Plugin, roots []string) (c *client.Client, done func()) {
	key := fmt.Sprintf("%q %q", plugin.Path, roots)
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.shared[key]
	if l == nil {
		l = &loan{client: p.newClient(plugin, roots), plugin: plugin}
		p.shared[key] = l
	}
	l.calls++
	return l.client, func() {
		p.mu.Lock()
		l.calls--
		p.mu.Unlock()
		p.retire()
	}
}

// retire ends the idle processes of versions that have been replaced.
func (p *Pool) retire() {
	var spent []*client.Client
	p.mu.Lock()
	for key, l := range p.shared {
		if l.calls == 0 && l.plugin.Path != p.latest[l.plugin.Name] {
			spent = append(spent, l.client)
			delete(p.shared, key)
		}
	}
	p.mu.Unlock()
	for _, c := range spent {
		p.end(c)
	}
}

func (p *Pool) end(c *client.Client) {
	c.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.open, c)
}

// newClient needs the lock.
func (p *Pool) newClient(plugin Plugin, roots []string) *client.Client {
	c := client.New(client.Config{Path: plugin.Path, Roots: roots, Log: p.options.Log})
	if p.open == nil {
		c.Close()
	} else {
		p.open[c] = true
	}
	return c
}
