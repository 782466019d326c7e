package kafka

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// directory knows the brokers' addresses, and which to ask first.
type directory struct {
	bootstrap []string

	mu sync.Mutex
	// sticky is asked first for as long as it answers. Each broker has its own copy of the metadata, so hopping between
	// them would show changes out of order. One that is cut off from the controller still answers, with old metadata,
	// and gives itself away only by failing to forward, so requests of every purpose share it.
	sticky    string
	listed    map[cluster.BrokerID]string
	learnedAt time.Time
}

func advertised(b kmsg.MetadataResponseBroker) string {
	return net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))
}

// learn takes note of the listed brokers, and returns the addresses that are no longer of use.
func (d *directory) learn(brokers []kmsg.MetadataResponseBroker) (gone []string) {
	listed := make(map[cluster.BrokerID]string, len(brokers))
	for _, b := range brokers {
		listed[cluster.BrokerID(b.NodeID)] = advertised(b)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for id, address := range d.listed {
		if listed[id] != address && address != d.sticky {
			gone = append(gone, address)
		}
	}
	d.listed, d.learnedAt = listed, time.Now()
	return gone
}

// address is where the broker was last listed, or "".
func (d *directory) address(id cluster.BrokerID) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.listed[id]
}

// listsLately reports whether the broker was listed within the last few seconds.
func (d *directory) listsLately(id cluster.BrokerID) bool {
	const lately = 5 * time.Second
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.listed[id] != "" && time.Since(d.learnedAt) < lately
}

// candidates lists the sticky address, then the other bootstrap addresses, then the listed brokers.
func (d *directory) candidates() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	addresses := []string{d.sticky}
	add := func(address string) {
		if !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	for _, address := range d.bootstrap {
		add(address)
	}
	for _, id := range slices.Sorted(maps.Keys(d.listed)) {
		add(d.listed[id])
	}
	return addresses
}

func (d *directory) isSticky(address string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.sticky == address
}

func (d *directory) stickTo(id cluster.BrokerID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.sticky = cmp.Or(d.listed[id], d.sticky)
}

// passOver replaces a sticky address that has failed, unless another call has done so already.
func (d *directory) passOver(failed, better string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sticky == failed {
		d.sticky = better
	}
}
