package conformance

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

var topicScenarios = []func(*kit){
	aTooNewVersionsRequestIsAnsweredInTheOldestForm,
	anOversizedFrameClosesOnlyItsConnection,
	metadataListsBrokersAndRacks,
	newTopicsAreSpreadOverRacks,
	impossibleTopicsAreRefused,
	aRecreatedTopicIsAnotherTopic,
	partitionsAreDescribedInPages,
	logDirsReportExactSizes,
}

func aTooNewVersionsRequestIsAnsweredInTheOldestForm(k *kit) {
	conn := k.connect(1)
	defer conn.Close()
	k.send(conn, &kmsg.ApiVersionsRequest{Version: 99, ClientSoftwareName: "test", ClientSoftwareVersion: "1"})
	var response kmsg.ApiVersionsResponse
	k.receive(conn, &response)
	k.is("the answer", []any{code(response.ErrorCode), len(response.ApiKeys), response.ApiKeys[0].ApiKey}, []any{unsupportedVersion, 1, 18})
}

func anOversizedFrameClosesOnlyItsConnection(k *kit) {
	bystander, offender := k.connect(1), k.connect(1)
	defer bystander.Close()
	defer offender.Close()
	k.check(binary.Write(offender, binary.BigEndian, int32(100<<20+1)))
	_, err := offender.Read(make([]byte, 1))
	k.is("it is closed", err != nil && !errors.Is(err, os.ErrDeadlineExceeded), true)
	k.send(bystander, &kmsg.ApiVersionsRequest{})
	k.receive(bystander, &kmsg.ApiVersionsResponse{})
}

func metadataListsBrokersAndRacks(k *kit) {
	k.is("brokers", k.members(), "[1a 2b 3c 4a 5b]")
	k.is("an unknown topic", code(k.metadata("no-such-topic").Topics[0].ErrorCode), unknownPartition)
	described := ask[*kmsg.DescribeClusterResponse](k, 1, &kmsg.DescribeClusterRequest{})
	k.is("the cluster id", described.ClusterID, *k.metadata().ClusterID)
}

func newTopicsAreSpreadOverRacks(k *kit) {
	leaders := map[int32]bool{}
	assignment := k.placed(30, -1)
	k.is("partitions", len(assignment), 30)
	for _, replicas := range assignment {
		var racks []string
		for _, id := range replicas {
			racks = append(racks, k.c.Rack(id))
		}
		slices.Sort(racks)
		k.is("racks", racks, "[a b c]")
		leaders[replicas[0]] = true
	}
	k.is("brokers that lead", len(leaders), 5)
}

func impossibleTopicsAreRefused(k *kit) {
	name := k.c.TopicName(k.t)
	k.is("a name in use", k.create(k.topic(on(1)), 1, 1), topicExists)
	k.is("a name with a blank", k.create("a b", 1, 1), invalidTopic)
	k.is("no partitions", k.create(name, 0, 1), invalidPartitions)
	k.is("more replicas than brokers", k.create(name, 1, 6), invalidFactor)
	k.is("a replica twice", k.create(name, -1, -1, on(1, 1)), invalidAssignment)
	k.is("an unknown broker", k.create(name, -1, -1, on(9)), invalidAssignment)
	k.is("unequal lists", k.create(name, -1, -1, on(1), on(1, 2)), invalidAssignment)
	k.is("counts beside a list", k.create(name, 1, 1, on(1)), invalidRequest)
}

func aRecreatedTopicIsAnotherTopic(k *kit) {
	topic := k.topic(on(1), "retention.ms=3600000")
	k.write(topic, "a")
	before := k.metadata(topic).Topics[0].TopicID
	k.c.DeleteTopic(k.t, topic)
	k.becomes("the replica", func() any { return k.size(1, topic) }, -1)

	k.is("creating it again", k.create(topic, -1, -1, on(1)), none)
	k.is("its log end", k.logEnd(k.leader(topic), topic), 0)
	k.is("its id is new", k.metadata(topic).Topics[0].TopicID != before, true)
	k.becomes("its retention", k.config(ofTopic(topic), "retention.ms"), "604800000 from DEFAULT_CONFIG")
}

func partitionsAreDescribedInPages(k *kit) {
	topic := k.c.Topic(k.t, [][]int32{{1}, {2}, {3}})
	request := &kmsg.DescribeTopicPartitionsRequest{ResponsePartitionLimit: 2, Topics: []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: topic}}}
	page := ask[*kmsg.DescribeTopicPartitionsResponse](k, 1, request)
	k.is("the first page", []any{len(page.Topics[0].Partitions), page.NextCursor.Partition}, "[2 2]")
	request.Cursor = &kmsg.DescribeTopicPartitionsRequestCursor{Topic: page.NextCursor.Topic, Partition: page.NextCursor.Partition}
	page = ask[*kmsg.DescribeTopicPartitionsResponse](k, 1, request)
	k.is("the last page", []any{page.Topics[0].Partitions[0].LeaderID, page.NextCursor == nil}, "[3 true]")
}

func logDirsReportExactSizes(k *kit) {
	topic := k.topic(on(1, 2))
	k.write(topic, "a", "b")
	bytes := 2 * len(encode(batch("a")))
	k.is("sizes", []int64{k.size(1, topic), k.size(2, topic), k.size(3, topic)}, []int{bytes, bytes, -1})
	dir, _ := k.logDir(1, topic)
	k.is("the disk is partly used", 0 < dir.UsableBytes && dir.UsableBytes < dir.TotalBytes, true)
}
