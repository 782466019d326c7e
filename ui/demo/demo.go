// Package demo turns flags or a snapshot into a running embedded cluster, gives it topics and traffic, and adapts its
// fault controls for the console and for standard input.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"ballast/broker"
	"ballast/cluster"
	"ballast/cluster/units"
)

// What a demo has unless told otherwise.
const (
	DefaultNodes  = 6
	DefaultMemory = 256 << 20
)

// maxNodes keeps a typing error from opening thousands of ports.
const maxNodes = 1000

// DefaultRacks are the racks that brokers are dealt into.
func DefaultRacks() []string { return []string{"a", "b", "c"} }

// Options describes a demo. The zero value is six brokers in three racks on free loopback ports, with traffic.
type Options struct {
	Nodes    int
	Racks    []string // nil for the default; empty for none
	Host     string
	Port     int // of the first broker; the others follow. Zero takes free ports
	Settings map[string]string
	Empty    bool // no topics and no traffic

	// Twin is a cluster to copy, in place of Nodes, Racks and the demo's own topics and traffic.
	Twin *cluster.Snapshot
	// Memory is the most that all the replicas of a twin hold together.
	Memory int64
}

// OptionError says that the options are at fault, and not the machine.
type OptionError struct{ error }

func (e OptionError) Unwrap() error { return e.error }

// Cluster is a running demo.
type Cluster struct {
	brokers  *broker.Cluster
	traffic  *traffic // nil if there is none
	episodes *episodes
	throttle int64
	about
}

// episodes are the faults that go on in the background for a while.
type episodes struct {
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

// about describes a demo to its user.
type about struct{ name, summary string }

// Start returns once the brokers listen and their topics exist.
func Start(opts Options) (*Cluster, error) {
	config, about, err := opts.config()
	if err != nil {
		return nil, OptionError{err}
	}
	brokers, err := broker.Start(config)
	if errors.Is(err, broker.ErrConfig) {
		return nil, OptionError{err}
	} else if err != nil {
		return nil, err
	}
	if opts.Twin != nil && !opts.Empty {
		if err := mirrorDirs(brokers, opts.Twin); err != nil {
			brokers.Close()
			return nil, OptionError{err}
		}
	}
	c := &Cluster{brokers: brokers, throttle: watchableThrottle(config), about: about}
	if !opts.Empty && opts.Twin == nil {
		if c.traffic, err = startTraffic(brokers.Addrs(), c.throttle); err != nil {
			brokers.Close()
			return nil, err
		}
	}
	life, end := context.WithCancel(context.Background())
	c.episodes = &episodes{life: life, end: end}
	return c, nil
}

func (opts Options) config() (config broker.Config, described about, err error) {
	config = broker.Config{Host: opts.Host, Port: opts.Port, Settings: opts.Settings}
	if opts.Twin != nil {
		described, err = mirror(&config, opts.Twin, cmp.Or(opts.Memory, DefaultMemory))
		if opts.Empty {
			config.Topics = nil
		}
		return config, described, err
	}
	nodes, racks := cmp.Or(opts.Nodes, DefaultNodes), opts.Racks
	if racks == nil {
		racks = DefaultRacks()
	}
	if nodes < 1 || nodes > maxNodes {
		return config, described, fmt.Errorf("a demo cannot have %d brokers: choose from 1 to %d", nodes, maxNodes)
	}
	if slices.ContainsFunc(racks, func(rack string) bool { return rack == "" || strings.ContainsAny(rack, " \t") }) {
		return config, described, fmt.Errorf("%q is not a list of racks: write one word for each, like a,b,c", strings.Join(racks, ","))
	}
	config.Nodes = broker.Nodes(nodes, racks...)
	summary := units.Count(nodes, "broker") + " in " + units.Count(min(nodes, len(racks)), "rack")
	if opts.Empty {
		return config, about{"demo", summary + ", with no topics."}, nil
	}
	config.Topics, config.Dirs = shopTopics(nodes), shopDirs(config.Nodes)
	return config, about{"demo", summary + ", with " + units.Count(len(config.Topics), "topic") + ", a producer and two consumer groups."}, nil
}

// watchableThrottle is a round rate at which draining an average broker takes about half a minute.
func watchableThrottle(config broker.Config) int64 {
	const seconds, slowest, whenEmpty = 24, 16 << 10, 1 << 20
	var held int64
	for _, t := range config.Topics {
		for _, p := range t.Partitions {
			held += p.Bytes * int64(cmp.Or(len(p.Replicas), t.ReplicationFactor))
		}
	}
	if held == 0 {
		return whenEmpty
	}
	rate := max(slowest, held/int64(len(config.Nodes))/seconds)
	return 1 << (bits.Len64(uint64(rate)) - 1)
}

// Bootstrap lists the addresses of the brokers that run.
func (c *Cluster) Bootstrap() []string { return c.brokers.Addrs() }

// Throttle is a rate, in bytes a second, at which moves in this cluster take long enough to watch.
func (c *Cluster) Throttle() int64 { return c.throttle }

// Name is "demo", or for a twin its scale, such as "twin 1:4,000".
func (c *Cluster) Name() string { return c.name }

// Summary says in a sentence or two what was started, and for a twin by how much it was scaled.
func (c *Cluster) Summary() string { return c.summary }

// Close stops the traffic and the brokers. Their data is gone.
func (c *Cluster) Close() {
	c.episodes.end()
	c.episodes.running.Wait()
	if c.traffic != nil {
		c.traffic.stop()
	}
	c.brokers.Close()
}
