package kafka

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"ballast/cluster"
)

// peer is a way to reach a broker: one of the bootstrap addresses, or else an advertised one.
type peer struct {
	advertised bool
	seed       int
	id         cluster.BrokerID
}

func (p peer) on(client *kgo.Client) *kgo.Broker {
	if p.advertised {
		return client.Broker(int(p.id))
	}
	return client.SeedBrokers()[p.seed]
}

// favourite is the broker to ask first. Each broker has its own copy of the metadata, so hopping between them would
// show changes out of order. The lanes share it: a broker that is cut off from the controller still answers, but
// with old metadata, and gives itself away only by failing to forward.
type favourite struct {
	mu   sync.Mutex
	peer peer
}

func (f *favourite) get() peer {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.peer
}

// replace passes over a broker that has failed, unless another call has done so already.
func (f *favourite) replace(failed, better peer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.peer == failed {
		f.peer = better
	}
}
