package broker_test

import (
	"fmt"
	"net"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
)

func request(b *testing.B, addr string, req kmsg.Request) {
	conn := must(net.Dial("tcp", addr))
	defer conn.Close()
	if _, err := exchange(conn, req); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkStart is the time from Start until a broker of the default cluster has answered.
func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		cluster := must(broker.Start(broker.Config{}))
		request(b, cluster.Addr(1), &kmsg.MetadataRequest{Version: 12})
		cluster.Close()
	}
}

// largeTwin is 100 brokers and 200,000 partitions of three replicas, with the disks about half full.
func largeTwin() broker.Config {
	config := broker.Config{Nodes: broker.Nodes(100, "a", "b", "c")}
	for t := range 10_000 {
		topic := broker.Topic{Name: fmt.Sprintf("topic-%05d", t), Partitions: make([]broker.Partition, 20)}
		for i := range topic.Partitions {
			n := int32(t*len(topic.Partitions) + i)
			topic.Partitions[i] = broker.Partition{Replicas: ids(1+n%100, 1+(n+1)%100, 1+(n+2)%100), Bytes: int64(n) * 7919 % 11_003}
		}
		config.Topics = append(config.Topics, topic)
	}
	return config
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkLargeTwin(b *testing.B) {
	config := largeTwin()
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			must(broker.Start(config)).Close()
		}
	})
	cluster := must(broker.Start(config))
	defer cluster.Close()
	b.Run("rest", func(b *testing.B) {
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		before := cpuTime(b)
		for b.Loop() {
			time.Sleep(10 * time.Second)
		}
		b.ReportMetric(100*float64(cpuTime(b)-before)/float64(b.Elapsed()), "%core")
		b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB-live")
		b.ReportMetric(float64(memory.Sys)/1e6, "MB-from-OS")
	})
	b.Run("metadata", func(b *testing.B) {
		for b.Loop() {
			request(b, cluster.Addr(1), &kmsg.MetadataRequest{Version: 12})
		}
	})
	b.Run("log-dirs-of-all", func(b *testing.B) {
		for b.Loop() {
			for _, addr := range cluster.Addrs() {
				request(b, addr, &kmsg.DescribeLogDirsRequest{Version: 5})
			}
		}
	})
	b.Run("stop-and-start-a-rack", func(b *testing.B) {
		for b.Loop() {
			if cluster.StopRack("a") != nil || cluster.StartRack("a") != nil {
				b.Fatal("the fault was refused")
			}
		}
	})
}

// BenchmarkProduce is the latency of one acks=all record to three replicas.
func BenchmarkProduce(b *testing.B) {
	cluster := must(broker.Start(topicOn(ids(1, 2, 3), 0, "retention.bytes", "1048576")))
	defer cluster.Close()
	client := must(kgo.NewClient(kgo.SeedBrokers(cluster.Addrs()...), kgo.ProducerLinger(0)))
	defer client.Close()
	for b.Loop() {
		if err := client.ProduceSync(b.Context(), &kgo.Record{Topic: "t", Value: make([]byte, 1000)}).FirstErr(); err != nil {
			b.Fatal(err)
		}
	}
}
