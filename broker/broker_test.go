package broker_test

import (
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/goleak"

	"ballast/broker"
	"ballast/broker/memnet"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestBadConfigsAreNamed(t *testing.T) {
	set := func(name, value string) broker.Config { return broker.Config{Settings: map[string]string{name: value}} }
	badISR := topicOn(ids(1, 2), 0)
	badISR.Topics[0].Partitions[0].ISR = ids(3)
	for want, config := range map[string]broker.Config{
		`unknown setting "min.isr": the settings are`: set("min.isr", "2"),
		`invalid value "0" for min.insync.replicas`:   set("min.insync.replicas", "0"),
		`invalid value "soon" for replica.lag.time`:   set("replica.lag.time.max.ms", "soon"),
		"at least one broker":                         {Nodes: broker.Nodes(0)},
		"broker id 1 is used twice":                   {Nodes: []broker.Node{{ID: 1}, {ID: 1}}},
		"cannot have ports from 65534":                {Port: 65534},
		"broker 9, which is not registered":           topicOn(ids(9), 0),
		"not a subset":                                badISR,
		"broker 1's memory budget":                    topicOn(ids(1), 1<<40),
		`unknown config "colour"`:                     topicOn(ids(1), 0, "colour", "red"),
	} {
		config.Listen = memnet.New().Listen
		if _, err := broker.Start(config); !errors.Is(err, broker.ErrConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrConfig with %q", err, want)
		}
	}
}

func TestFaultsExplainARefusal(t *testing.T) {
	simulate(t, broker.Config{}, func(_ *testing.T, r *rig) {
		r.ok(r.Stop(1))
		r.same("stop", r.Stop(1), "broker 1 is already down")
		r.same("start", r.Start(2), "broker 2 is already running")
		r.same("wipe", r.Wipe(9), "there is no broker 9")
		r.same("rack", r.StopRack("z"), `there is no rack "z"`)
		r.same("controller", r.MoveController(1), "broker 1 is down or unregistered, so it cannot be the controller")
		r.Close()
		r.same("after Close", r.Start(1), "the cluster is closed")
	})
}

func TestPreloadedStateIsKept(t *testing.T) {
	config := broker.Config{
		Nodes: []broker.Node{{ID: 0}, {ID: 7}, {ID: 1003, Down: true}},
		Topics: []broker.Topic{{Name: "t", Partitions: []broker.Partition{
			{Replicas: ids(1003, 0, 7), ISR: ids(7, 0), Bytes: 123_456},
			{Replicas: ids(1003, 0), ISR: ids(1003), Bytes: 1000},
		}}},
	}
	simulate(t, config, func(_ *testing.T, r *rig) {
		r.expect("leader 7 of [1003 0 7], ISR [0 7]")
		r.same("bytes", r.used(7), 123_456)
		r.same("records", len(r.read(7)), r.logEnd(7))
		r.same("leader of the offline partition", r.partitions("t")[1].LeaderID, -1)
		r.ok(r.Start(1003))
		r.same("its ISR", r.partitions("t")[1].ISR, ids(1003, 0))
		r.same("bytes on 0", r.used(0), 124_456)
	})
}

func TestBadFramesCloseOnlyTheirConnection(t *testing.T) {
	simulate(t, broker.Config{}, func(t *testing.T, r *rig) {
		bystander := must(r.network.Dial(t.Context(), "tcp", r.Addr(1)))
		defer bystander.Close()
		for name, frame := range map[string]string{
			"oversized":       "\x06\x40\x00\x01",
			"negative size":   "\xff\xff\xff\xff",
			"short header":    "\x00\x00\x00\x02\x00\x03",
			"unsupported key": "\x00\x00\x00\x0a\x00\x1a\x00\x00\x00\x00\x00\x01\xff\xff",
			"missing body":    "\x00\x00\x00\x0a\x00\x03\x00\x04\x00\x00\x00\x01\xff\xff",
			"HTTP":            "GET / HTTP/1.1\r\n\r\n",
		} {
			conn := must(r.network.Dial(t.Context(), "tcp", r.Addr(1)))
			must(io.WriteString(conn, frame))
			r.ok(conn.SetDeadline(time.Now().Add(time.Second)))
			_, err := conn.Read(make([]byte, 1))
			r.same(name, err, io.EOF)
			conn.Close()
			must(exchange(bystander, &kmsg.MetadataRequest{Version: 4}))
		}
	})
}

func TestAcksZeroGetsNoAnswer(t *testing.T) {
	simulate(t, topicOn(ids(1, 2), 0), func(t *testing.T, r *rig) {
		conn := must(r.network.Dial(t.Context(), "tcp", r.Addr(1)))
		defer conn.Close()
		must(conn.Write(new(kmsg.RequestFormatter).AppendRequest(nil, produceRequest(0, records("a")), 1)))
		next := must(exchange(conn, &kmsg.MetadataRequest{Version: 4})).(*kmsg.MetadataResponse)
		r.same("brokers in the next response", len(next.Brokers), 6)
		r.pass(0)
		r.same("records", r.read(1), []string{"a"})
		_, err := exchange(conn, produceRequest(0, []byte("no batch")))
		r.same("a failed write", err, io.EOF)
		r.code("acks=2", r.write(1, 2, "b"), kerr.InvalidRequiredAcks)
	})
}

func TestBusyPortIsAClearError(t *testing.T) {
	taken := must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	_, err := broker.Start(broker.Config{Nodes: broker.Nodes(1), Port: taken.Addr().(*net.TCPAddr).Port})
	if !errors.Is(err, syscall.EADDRINUSE) || !strings.Contains(err.Error(), taken.Addr().String()+" is busy") {
		t.Fatalf("got %v", err)
	}
}

func TestStoppedBrokerRefusesConnectionsAndReturnsOnItsPort(t *testing.T) {
	cluster := must(broker.Start(broker.Config{}))
	defer cluster.Close()
	addr := cluster.Addr(2)
	if !strings.HasPrefix(addr, "127.0.0.1:") {
		t.Fatalf("listens on %s", addr)
	}
	if err := cluster.Stop(2); err != nil {
		t.Fatal(err)
	}
	if _, err := net.Dial("tcp", addr); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Fatalf("dialling a stopped broker: %v", err)
	}
	if err := cluster.Start(2); err != nil {
		t.Fatal(err)
	}
	conn := must(net.Dial("tcp", addr))
	defer conn.Close()
	if got := must(exchange(conn, &kmsg.MetadataRequest{Version: 4})).(*kmsg.MetadataResponse); len(got.Brokers) != 6 {
		t.Fatalf("%d brokers", len(got.Brokers))
	}
}
