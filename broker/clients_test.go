package broker_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
)

// exchange sends a request as it is and reads the response, with none of a client's retries.
func exchange(conn net.Conn, req kmsg.Request) (kmsg.Response, error) {
	if _, err := conn.Write(new(kmsg.RequestFormatter).AppendRequest(nil, req, 1)); err != nil {
		return nil, err
	}
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(conn, frame); err != nil {
		return nil, err
	}
	resp, body := req.ResponseKind(), frame[4:]
	if resp.IsFlexible() && resp.Key() != kmsg.ApiVersions.Int16() {
		body = body[1:]
	}
	return resp, resp.ReadFrom(body)
}

// consume polls until it has n records.
func consume(t *testing.T, client *kgo.Client, n int) []string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var got []string
	for len(got) < n {
		if ctx.Err() != nil {
			t.Fatalf("read %d of %d records", len(got), n)
		}
		client.PollFetches(ctx).EachRecord(func(r *kgo.Record) { got = append(got, string(r.Value)) })
	}
	return got
}

// This one runs on sockets: franz-go cannot read zstd inside a synctest bubble.
func TestEveryCodecIsReadBackThroughAGroup(t *testing.T) {
	cluster := must(broker.Start(broker.Config{Topics: []broker.Topic{{Name: "t", Partitions: broker.Partitions(4, 0)}}}))
	defer cluster.Close()
	seeds := kgo.SeedBrokers(cluster.Addrs()...)
	var sent []string
	for i, codec := range []kgo.CompressionCodec{
		kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression(),
	} {
		producer := must(kgo.NewClient(seeds, kgo.ProducerBatchCompression(codec)))
		defer producer.Close()
		sent = append(sent, strings.Repeat(fmt.Sprint(i), 5000))
		if err := producer.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Value: []byte(sent[i])}).FirstErr(); err != nil {
			t.Fatal(err)
		}
	}
	consumer := must(kgo.NewClient(seeds, kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t")))
	defer consumer.Close()
	got := consume(t, consumer, len(sent))
	if slices.Sort(got); !slices.Equal(got, sent) {
		t.Fatal("the records read differ from those written")
	}
}

func TestGroupSharesPartitionsAndResumesFromItsCommits(t *testing.T) {
	config := broker.Config{Topics: []broker.Topic{{Name: "t", Partitions: broker.Partitions(4, 0)}}}
	simulate(t, config, func(t *testing.T, r *rig) {
		join := func() *kgo.Client { return r.newClient(kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t")) }
		send := func(value string) {
			r.ok(r.client.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Value: []byte(value)}).FirstErr())
		}
		send("before")
		first := join()
		r.same("first read", consume(t, first, 1), []string{"before"})
		r.ok(first.CommitUncommittedOffsets(t.Context()))

		second := join()
		r.pass(time.Minute)
		group := must(r.admin.DescribeGroups(t.Context(), "g"))["g"]
		r.same("state and members", []any{group.State, len(group.Members)}, []any{"Stable", 2})
		for _, m := range group.Members {
			assigned, _ := m.Assigned.AsConsumer()
			r.same("partitions of a member", len(assigned.Topics[0].Partitions), 2)
		}
		first.Close()
		second.Close()
		r.same("state", must(r.admin.ListGroups(t.Context()))["g"].State, "Empty")

		r.ok(r.Stop(group.Coordinator.NodeID))
		send("after")
		r.same("read after the coordinator moved", consume(t, join(), 1), []string{"after"})
	})
}
