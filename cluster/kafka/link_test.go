package kafka_test

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
	"ballast/broker/memnet"
	"ballast/cluster"
	"ballast/cluster/kafka"
	"ballast/cluster/profile"
)

// fate is what becomes of a request on a link.
type fate int

const (
	delivered  fate = iota
	held            // neither it nor any later one on the connection is answered
	answerLost      // the broker gets it, and the connection breaks in place of the answer
)

// conditions is how a link behaves. The zero value is a perfect one.
type conditions struct {
	roundTrip          time.Duration
	stallFrom, stallTo time.Time
	fate               func(address string, key kmsg.Key) fate
	slow               map[kmsg.Key]time.Duration // added to the time of an answer
	rewrite            func(address string, resp kmsg.Response)
}

// link is a proxy before each broker. It charges a round trip for TCP's handshake, which loopback does not.
type link struct {
	routes map[string]string

	mu  sync.Mutex
	now conditions
	// trips is the longest chain of round trips since the conditions were set. A request counts as one further than any
	// answer that had arrived before it, so a busy machine can raise the figure but never lower it.
	trips int
}

type (
	listenFunc func(network, address string) (net.Listener, error)
	dialFunc   func(ctx context.Context, network, address string) (net.Conn, error)
)

func newLink(t testing.TB, listen listenFunc, dial dialFunc, brokers []string) *link {
	l := &link{routes: map[string]string{}}
	for _, address := range brokers {
		listener, err := listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		l.routes[address] = listener.Addr().String()
		go func() {
			for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
				if far, err := dial(context.Background(), "tcp", address); err == nil {
					l.relay(address, near, far)
				} else {
					near.Close()
				}
			}
		}()
	}
	return l
}

func (l *link) set(c conditions) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.now, l.trips = c, 0
}

// reached notes the arrival of an answer at the end of so many round trips, and returns the longest chain so far.
func (l *link) reached(trips int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trips = max(l.trips, trips)
	return l.trips
}

func (l *link) conditions() conditions {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.now
}

func (l *link) relay(address string, near, far net.Conn) {
	type request struct {
		key     kmsg.Key
		version int16
		fate    fate
		trips   int
	}
	handshake := l.reached(0) + 1
	asked, connected, blocked := make(chan request, 1000), time.Now().Add(l.conditions().roundTrip), false
	go l.pump(near, far, func(frame []byte) parcel {
		r := request{key: kmsg.Key(binary.BigEndian.Uint16(frame)), version: int16(binary.BigEndian.Uint16(frame[2:]))}
		if decide := l.conditions().fate; decide != nil {
			r.fate = decide(address, r.key)
		}
		if blocked = blocked || r.fate == held; blocked {
			return parcel{}
		}
		r.trips, handshake = max(handshake, l.reached(0))+1, 0
		asked <- r
		return parcel{frame: frame, due: time.Now().Add(max(0, time.Until(connected)))}
	})
	go l.pump(far, near, func(frame []byte) parcel {
		r, now := <-asked, l.conditions()
		if r.fate == answerLost {
			near.Close()
			return parcel{}
		}
		if now.rewrite != nil {
			resp := r.key.Response()
			resp.SetVersion(r.version)
			header := 4
			if resp.IsFlexible() && r.key != kmsg.ApiVersions {
				header++
			}
			if resp.ReadFrom(frame[header:]) == nil {
				now.rewrite(address, resp)
				frame = resp.AppendTo(slices.Clone(frame[:header]))
			}
		}
		return parcel{frame, time.Now().Add(now.slow[r.key]), r.trips}
	})
}

// parcel is a frame on its way. For an answer, trips is the length of the chain that it ends.
type parcel struct {
	frame []byte
	due   time.Time
	trips int
}

// pump carries frames one way, in order. handle says what to pass on, if anything, and when it sets off.
func (l *link) pump(from, to net.Conn, handle func([]byte) parcel) {
	underway := make(chan parcel, 1000)
	defer close(underway)
	go func() {
		defer to.Close()
		for p := range underway {
			time.Sleep(time.Until(p.due))
			if now := l.conditions(); !time.Now().Before(now.stallFrom) {
				time.Sleep(time.Until(now.stallTo))
			}
			l.reached(p.trips)
			_, _ = to.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(p.frame))), p.frame...))
		}
	}()
	for size := make([]byte, 4); ; {
		if _, err := io.ReadFull(from, size); err != nil || binary.BigEndian.Uint32(size) > 1<<26 { // a diagnosis tries TLS
			return
		}
		frame := make([]byte, binary.BigEndian.Uint32(size))
		if _, err := io.ReadFull(from, frame); err != nil {
			return
		}
		if p := handle(frame); p.frame != nil {
			p.due = p.due.Add(l.conditions().roundTrip / 2)
			underway <- p
		}
	}
}

// sim is five embedded brokers behind a link, on a simulated clock. The topic "orders" is on 1,2,3 and 2,3,4.
type sim struct {
	*link
	t       *testing.T
	brokers *broker.Cluster
	dial    dialFunc
}

func simulate(t *testing.T, scenario func(*testing.T, *sim), adjust ...func(*broker.Config)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(5 * time.Minute) }) // for abandoned requests to time out
		network := memnet.New()
		config := broker.Config{Listen: network.Listen, Nodes: broker.Nodes(5), Topics: []broker.Topic{{
			Name: "orders", Partitions: []broker.Partition{{Replicas: []int32{1, 2, 3}, Bytes: 4096}, {Replicas: []int32{2, 3, 4}}},
		}}}
		for _, f := range adjust {
			f(&config)
		}
		brokers, err := broker.Start(config)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(brokers.Close)
		scenario(t, &sim{newLink(t, network.Listen, network.Dial, brokers.Addrs()), t, brokers, network.Dial})
	})
}

func (s *sim) connect(adjust ...func(*profile.Connection)) *kafka.Client {
	s.t.Helper()
	conn := profile.Plaintext("sim", s.brokers.Addrs()...)
	conn.Dial, conn.AddressMap = s.dial, s.routes
	return open(s.t, conn, adjust...)
}

func (s *sim) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func read(t *testing.T, client *kafka.Client, q cluster.Query) *cluster.Snapshot {
	t.Helper()
	s, err := client.Read(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// rewriting changes each response of one kind.
func rewriting[R kmsg.Response](change func(R)) conditions {
	return conditions{rewrite: func(_ string, resp kmsg.Response) {
		if r, ok := resp.(R); ok {
			change(r)
		}
	}}
}

// always gives some kinds of request the same fate at every broker.
func always(f fate, keys ...kmsg.Key) conditions {
	return conditions{fate: func(_ string, key kmsg.Key) fate {
		if slices.Contains(keys, key) {
			return f
		}
		return delivered
	}}
}
