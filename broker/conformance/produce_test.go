package conformance

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var produceScenarios = []func(*kit){
	acksAllIsOnEveryReplicaWhenAnswered,
	acksOneIsCopiedAfterwards,
	acksZeroGetsNoAnswer,
	onlyTheLeaderTakesWrites,
	badWritesAreRefusedAndLeaveNothing,
	minISRIsCappedAtTheReplicaCount,
	idempotentWritesAreNeitherRepeatedNorSkipped,
	compressedBatchesStayCompressed,
}

func acksAllIsOnEveryReplicaWhenAnswered(k *kit) {
	topic := k.topic(on(1, 2, 3))
	k.write(topic, "a")
	result, offset := k.submit(1, produceRequest(topic, acksAll, encode(batch("b", "c"))))
	k.is("result and offset", []any{result, offset}, []any{none, 1})
	k.is("log ends", []int64{k.logEnd(1, topic), k.logEnd(2, topic), k.logEnd(3, topic)}, "[3 3 3]")
	k.is("records", k.read(1, topic), "[a b c]")
}

func acksOneIsCopiedAfterwards(k *kit) {
	topic := k.topic(on(1, 2))
	k.is("result", k.produce(1, topic, 1, batch("a")), none)
	k.is("the leader's log end", k.logEnd(1, topic), 1)
	k.becomes("the high watermark", func() any { return k.highWatermark(1, topic) }, 1)
	k.is("the follower's log end", k.logEnd(2, topic), 1)
}

func acksZeroGetsNoAnswer(k *kit) {
	topic := k.topic(on(1))
	conn := k.connect(1)
	defer conn.Close()
	k.send(conn, produceRequest(topic, 0, encode(batch("a"))))
	k.send(conn, &kmsg.ApiVersionsRequest{})
	k.receive(conn, &kmsg.ApiVersionsResponse{})
	k.becomes("records", func() any { return k.read(1, topic) }, "[a]")
}

func onlyTheLeaderTakesWrites(k *kit) {
	topic := k.topic(on(1, 2))
	k.is("a follower", k.produce(2, topic, 1, batch("a")), notLeader)
	k.is("a broker without a replica", k.produce(4, topic, 1, batch("a")), notLeader)
	k.is("an unknown topic", k.produce(1, "no-such-topic", 1, batch("a")), unknownPartition)
}

func badWritesAreRefusedAndLeaveNothing(k *kit) {
	topic := k.topic(on(1), "max.message.bytes=1000")
	k.is("acks=2", k.produce(1, topic, 2, batch("a")), invalidAcks)
	k.is("a large batch", k.produce(1, topic, 1, batch(strings.Repeat("a", 1000))), messageTooLarge)
	damaged := encode(batch("abc"))
	damaged[len(damaged)-2]++
	result, _ := k.submit(1, produceRequest(topic, 1, damaged))
	k.is("a wrong checksum", result, corruptMessage)
	k.is("the log end", k.logEnd(1, topic), 0)
}

func minISRIsCappedAtTheReplicaCount(k *kit) {
	topic := k.topic(on(1), minISR+"=2")
	k.write(topic, "a")
	k.is("records", k.read(1, topic), "[a]")
}

func idempotentWritesAreNeitherRepeatedNorSkipped(k *kit) {
	topic := k.topic(on(1, 2))
	var producer *kmsg.InitProducerIDResponse
	k.becomes("a producer id", func() any {
		producer = ask[*kmsg.InitProducerIDResponse](k, 1, &kmsg.InitProducerIDRequest{Version: 4, ProducerID: -1, ProducerEpoch: -1})
		return code(producer.ErrorCode)
	}, none)
	send := func(broker, sequence int32, value string) []any {
		b := batch(value)
		b.ProducerID, b.ProducerEpoch, b.FirstSequence = producer.ProducerID, producer.ProducerEpoch, sequence
		result, offset := k.submit(broker, produceRequest(topic, acksAll, encode(b)))
		return []any{result, offset}
	}
	k.is("the first", send(1, 0, "a"), []any{none, 0})
	k.is("the second", send(1, 1, "b"), []any{none, 1})
	k.is("the first again", send(1, 0, "a"), []any{none, 0})
	k.is("a gap", send(1, 5, "f"), []any{outOfOrderSequence, -1})

	k.reassign(topic, 2)
	k.settles(topic, "leader 2 replicas [2] isr [2]")
	k.is("the second again, on a new leader", send(k.leader(topic), 1, "b"), []any{none, 1})
	k.is("records", k.read(2, topic), "[a b]")
}

func compressedBatchesStayCompressed(k *kit) {
	topic := k.topic(on(1, 2))
	value := strings.Repeat("ballast", 10_000)
	codecs := []kgo.CompressionCodec{kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	for _, codec := range codecs {
		client := k.c.Client(k.t, kgo.ProducerBatchCompression(codec))
		k.check(client.ProduceSync(k.t.Context(), &kgo.Record{Topic: topic, Value: []byte(value)}).FirstErr())
	}
	k.is("records are whole", strings.Join(k.read(1, topic), "") == strings.Repeat(value, len(codecs)), true)
	k.is("four take less room than one", k.size(2, topic) < int64(len(value)), true)
}
