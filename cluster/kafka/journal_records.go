package kafka

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// pageBytes is how much of the journal one fetch asks for.
const pageBytes = 4 << 20

// Fetch reads committed records from an offset on, without waiting for any. A negative offset is the log's start.
func (j *Journal) Fetch(ctx context.Context, from int64) (page cluster.JournalPage, err error) {
	err = j.onLeader(ctx, func(ctx context.Context, leader sender, topicID [16]byte) (err error) {
		page, err = j.fetch(ctx, leader, topicID, max(from, 0))
		if from >= 0 || !errors.Is(err, cluster.ErrOutOfRange) {
			return err
		}
		start, err := j.logStart(ctx, leader)
		if err == nil {
			page, err = j.fetch(ctx, leader, topicID, start)
		}
		return err
	})
	return page, err
}

func (j *Journal) fetch(ctx context.Context, leader sender, topicID [16]byte, from int64) (cluster.JournalPage, error) {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.FetchOffset, partition.PartitionMaxBytes = from, pageBytes
	req := kmsg.NewPtrFetchRequest()
	req.ReplicaID, req.MaxBytes = -1, pageBytes
	req.Topics = []kmsg.FetchRequestTopic{{Topic: cluster.JournalTopic, TopicID: topicID, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	resp, err := req.RequestWith(ctx, leader)
	if err == nil {
		err = j.client.answered(kmsg.Fetch, resp.ErrorCode, nil)
	}
	if err != nil {
		return cluster.JournalPage{}, err
	}
	if len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 {
		return cluster.JournalPage{}, errLeftOut
	}
	answer := &resp.Topics[0].Partitions[0]
	if answer.ErrorCode == kerr.OffsetOutOfRange.Code {
		return cluster.JournalPage{}, cluster.ErrOutOfRange
	} else if err := j.client.answered(kmsg.Fetch, answer.ErrorCode, nil); err != nil {
		return cluster.JournalPage{}, err
	}
	fetched, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: from}, answer, kgo.DefaultDecompressor(), nil)
	if fetched.Err != nil {
		return cluster.JournalPage{}, unread("its records", fetched.Err)
	}
	page := cluster.JournalPage{Start: answer.LogStartOffset, Next: next, End: answer.HighWatermark}
	for _, record := range fetched.Records {
		page.Records = append(page.Records, cluster.JournalRecord{Offset: record.Offset, Value: record.Value})
	}
	return page, nil
}

func (j *Journal) logStart(ctx context.Context, leader sender) (int64, error) {
	const earliest = -2
	partition := kmsg.NewListOffsetsRequestTopicPartition()
	partition.Timestamp = earliest
	req := kmsg.NewPtrListOffsetsRequest()
	req.ReplicaID = -1
	req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: cluster.JournalTopic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}}}
	resp, err := req.RequestWith(ctx, leader)
	if err != nil {
		return 0, err
	}
	if len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 {
		return 0, errLeftOut
	}
	answer := resp.Topics[0].Partitions[0]
	return answer.Offset, j.client.answered(kmsg.ListOffsets, answer.ErrorCode, nil)
}

// Append adds one record, and returns its offset once every in-sync replica has it. It sends the record once. After
// an error the record may be in the log all the same, or come later.
func (j *Journal) Append(ctx context.Context, value []byte) (offset int64, err error) {
	err = j.onLeader(ctx, func(ctx context.Context, leader sender, topicID [16]byte) error {
		req := kmsg.NewPtrProduceRequest()
		req.Acks, req.TimeoutMillis = -1, j.client.limits.millis(journalWait)
		req.Topics = []kmsg.ProduceRequestTopic{{
			Topic: cluster.JournalTopic, TopicID: topicID, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batchOf(value)}},
		}}
		resp, err := req.RequestWith(ctx, leader)
		if err != nil {
			return err
		}
		if len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 {
			return errChangeLeftOut
		}
		answer := resp.Topics[0].Partitions[0]
		offset = answer.BaseOffset
		return j.client.answered(kmsg.Produce, answer.ErrorCode, answer.ErrorMessage)
	})
	return offset, err
}

// batchOf encodes a record batch that holds one record.
func batchOf(value []byte) []byte {
	const lengthEnd, crcStart, crcEnd = 12, 17, 21 // the length and the checksum each cover all that follows them
	record := kmsg.Record{Value: value}
	record.Length = int32(len(record.AppendTo(nil)) - 1) // a length of zero takes one byte
	now := time.Now().UnixMilli()
	batch := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, FirstTimestamp: now, MaxTimestamp: now,
		ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, NumRecords: 1, Records: record.AppendTo(nil),
	}
	data := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(data[lengthEnd-4:], uint32(len(data)-lengthEnd))
	binary.BigEndian.PutUint32(data[crcStart:], crc32.Checksum(data[crcEnd:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}
