package conformance

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	acksAll = -1

	// Replica ids and timestamps with a meaning in ListOffsets.
	asConsumer, asDebugger = -1, -2
	latest, earliest       = -1, -2
)

// batch returns a batch of records without a producer id.
func batch(values ...string) kmsg.RecordBatch {
	now := time.Now().UnixMilli()
	b := kmsg.RecordBatch{
		Magic: 2, PartitionLeaderEpoch: -1, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		FirstTimestamp: now, MaxTimestamp: now, NumRecords: int32(len(values)), LastOffsetDelta: int32(len(values) - 1),
	}
	for i, value := range values {
		record := kmsg.Record{OffsetDelta: int32(i), Value: []byte(value)}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		b.Records = record.AppendTo(b.Records)
	}
	return b
}

func batchAt(when time.Time, values ...string) kmsg.RecordBatch {
	b := batch(values...)
	b.FirstTimestamp, b.MaxTimestamp = when.UnixMilli(), when.UnixMilli()
	return b
}

func encode(b kmsg.RecordBatch) []byte {
	const lengthAt, checksumAt = 8, 17
	data := b.AppendTo(nil)
	binary.BigEndian.PutUint32(data[lengthAt:], uint32(len(data)-lengthAt-4))
	binary.BigEndian.PutUint32(data[checksumAt:], crc32.Checksum(data[checksumAt+4:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}

func produceRequest(topic string, acks int16, records []byte) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Version: 12, Acks: acks, TimeoutMillis: patienceMillis, Topics: []kmsg.ProduceRequestTopic{
		{Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: records}}},
	}}
}

func (k *kit) submit(broker int32, request *kmsg.ProduceRequest) (code, int64) {
	k.t.Helper()
	p := ask[*kmsg.ProduceResponse](k, broker, request).Topics[0].Partitions[0]
	return code(p.ErrorCode), p.BaseOffset
}

func (k *kit) produce(broker int32, topic string, acks int16, b kmsg.RecordBatch) code {
	k.t.Helper()
	result, _ := k.submit(broker, produceRequest(topic, acks, encode(b)))
	return result
}

// write appends each value as a batch, with acks=all.
func (k *kit) write(topic string, values ...string) {
	k.t.Helper()
	leader := k.leader(topic)
	for _, value := range values {
		k.is("writing "+value, k.produce(leader, topic, acksAll, batch(value)), none)
	}
}

// leader waits until the leader that Metadata names acts as one.
func (k *kit) leader(topic string) (id int32) {
	k.t.Helper()
	k.becomes("a leader", func() any {
		if id = k.partition(topic).Leader; id < 0 {
			return leaderNotAvailable
		}
		return code(k.listOffset(id, topic, asConsumer, latest).ErrorCode)
	}, none)
	return id
}

func (k *kit) listOffset(broker int32, topic string, as int32, timestamp int64) kmsg.ListOffsetsResponseTopicPartition {
	k.t.Helper()
	return ask[*kmsg.ListOffsetsResponse](k, broker, &kmsg.ListOffsetsRequest{Version: 7, ReplicaID: as, Topics: []kmsg.ListOffsetsRequestTopic{
		{Topic: topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{{CurrentLeaderEpoch: -1, Timestamp: timestamp}}},
	}}).Topics[0].Partitions[0]
}

func (k *kit) logEnd(broker int32, topic string) int64 {
	return k.listOffset(broker, topic, asDebugger, latest).Offset
}

func (k *kit) logStart(broker int32, topic string) int64 {
	return k.listOffset(broker, topic, asConsumer, earliest).Offset
}

func (k *kit) highWatermark(broker int32, topic string) int64 {
	return k.listOffset(broker, topic, asConsumer, latest).Offset
}

func fetchRequest(topic string, offset int64) (*kmsg.FetchRequest, *kmsg.FetchRequestTopicPartition) {
	request, partition := kmsg.NewPtrFetchRequest(), kmsg.NewFetchRequestTopicPartition()
	partition.FetchOffset, partition.PartitionMaxBytes = offset, 1<<20
	request.Version = 12
	request.Topics = []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	return request, &request.Topics[0].Partitions[0]
}

func (k *kit) fetch(broker int32, request *kmsg.FetchRequest) kmsg.FetchResponseTopicPartition {
	k.t.Helper()
	return ask[*kmsg.FetchResponse](k, broker, request).Topics[0].Partitions[0]
}

func (k *kit) fetchAt(broker int32, topic string, offset int64) kmsg.FetchResponseTopicPartition {
	k.t.Helper()
	request, _ := fetchRequest(topic, offset)
	return k.fetch(broker, request)
}

// read returns what a consumer gets from the start of the log.
func (k *kit) read(broker int32, topic string) []string {
	k.t.Helper()
	return valuesOf(k.fetchAt(broker, topic, 0))
}

func valuesOf(fetched kmsg.FetchResponseTopicPartition) (values []string) {
	decoded, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{}, &fetched, kgo.DefaultDecompressor(), nil)
	for _, record := range decoded.Records {
		values = append(values, string(record.Value))
	}
	return values
}
