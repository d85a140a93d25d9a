package remote

import (
	"context"
	"crypto/rand"
	"sync"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/registry"
)

// Enrol gives a worker a new key, in place of any that it had, and returns it.
func Enrol(ctx context.Context, r *registry.Registry, worker string) (config.Secret, error) {
	key := config.Secret(rand.Text() + rand.Text())
	return key, r.SaveKey(ctx, worker, key)
}

// keyring knows the key of each topic that an origin uses. So a message counts only if it is signed by the very worker
// that its topic or its job belongs to.
type keyring struct {
	mu     sync.Mutex
	shared config.Secret
	own    registry.Keys
	// workers has the one behind the topic of each job's events.
	workers map[string]string
}

func (k *keyring) of(topic string) config.Secret {
	k.mu.Lock()
	defer k.mu.Unlock()
	worker, own := workerOfTopic(topic)
	if !own {
		worker = k.workers[topic]
	}
	if worker == "" {
		return ""
	}
	return k.own.For(worker, k.shared)
}

func (k *keyring) lacks(worker string) bool { return k.of(ordersTopic(worker)) == "" }

func (k *keyring) read(ctx context.Context, r *registry.Registry) error {
	own, err := r.Keys(ctx)
	if err == nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.own = own
	}
	return err
}

// assign gives a job's topic to a worker, or to none.
func (k *keyring) assign(topic, worker string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.workers[topic] = worker
	if worker == "" {
		delete(k.workers, topic)
	}
}
