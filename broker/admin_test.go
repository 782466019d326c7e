package broker_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
)

func TestFencedBrokersAreListedOnlyOnRequest(t *testing.T) {
	simulate(t, topicOn(ids(2, 5), 0), func(_ *testing.T, r *rig) {
		r.ok(r.StopRack("b"))
		metadata := ask[*kmsg.MetadataResponse](r, 1, &kmsg.MetadataRequest{Version: 12})
		p := metadata.Topics[0].Partitions[0]
		r.same("brokers, leader and offline replicas", []any{len(metadata.Brokers), p.Leader, p.OfflineReplicas}, "[4 -1 [2 5]]")
		r.code("partition", p.ErrorCode, kerr.LeaderNotAvailable)

		all := ask[*kmsg.DescribeClusterResponse](r, 1, &kmsg.DescribeClusterRequest{Version: 2, EndpointType: 1, IncludeFencedBrokers: true}).Brokers
		r.same("broker 2", []any{len(all), all[1].IsFenced, *all[1].Rack, fmt.Sprint(all[1].Host, ":", all[1].Port)}, []any{6, true, "b", r.Addr(2)})
		r.ok(r.StartRack("b"))
		r.expect("leader 2 of [2 5], ISR [2 5]")
	})
}

func TestQuorumNamesTheController(t *testing.T) {
	simulate(t, broker.Config{}, func(_ *testing.T, r *rig) {
		describe := func() *kmsg.DescribeQuorumResponse {
			return ask[*kmsg.DescribeQuorumResponse](r, 6, &kmsg.DescribeQuorumRequest{Topics: []kmsg.DescribeQuorumRequestTopic{
				{Topic: "__cluster_metadata", Partitions: make([]kmsg.DescribeQuorumRequestTopicPartition, 1)},
			}})
		}
		r.ok(r.MoveController(4))
		r.same("leader", describe().Topics[0].Partitions[0].LeaderID, 4)
		r.ok(r.Stop(4))
		r.same("leader after a failover", describe().Topics[0].Partitions[0].LeaderID, 1)
		r.same("Controller", fmt.Sprint(r.Controller()), "1 true")
		r.ok(r.StopController())
		r.code("quorum", describe().ErrorCode, kerr.RequestTimedOut)
	})
}

func TestUnregisteredBrokerNeverRejoins(t *testing.T) {
	simulate(t, topicOn(ids(6), 0), func(t *testing.T, r *rig) {
		unregister := func() int16 {
			return ask[*kmsg.UnregisterBrokerResponse](r, 1, &kmsg.UnregisterBrokerRequest{BrokerID: 6}).ErrorCode
		}
		r.code("a running broker with the only copy", unregister(), nil)
		r.expect("leader -1 of [6], ISR []")
		r.code("again", unregister(), kerr.BrokerIDNotRegistered)
		r.code("a list that names it", r.move(0, ids(6, 1)), kerr.InvalidReplicaAssignment)
		r.ok(r.Stop(6))
		if r.Start(6) == nil {
			t.Fatal("it started")
		}
		r.same("id of a new broker", must(r.Add("c")), 7)
		r.code("a list that names the new one", r.move(0, ids(7)), nil)
	})
}

func TestNewTopicsSpreadOverRacksAndSkipCordons(t *testing.T) {
	simulate(t, broker.Config{}, func(t *testing.T, r *rig) {
		r.setBroker(4, "cordoned.log.dirs", "*")
		must(r.admin.CreateTopic(t.Context(), 10, -1, nil, "t"))
		r.ok(must(r.admin.CreatePartitions(t.Context(), 5, "t")).Error())
		partitions := r.partitions("t")
		r.same("partitions", len(partitions), 15)
		for _, p := range partitions {
			racks := map[int32]bool{}
			for _, id := range p.Replicas {
				racks[id%3] = true
			}
			if len(racks) != 3 || slices.Contains(p.Replicas, 4) {
				t.Errorf("partition %d is on %v", p.Partition, p.Replicas)
			}
		}
	})
}

func TestCreateTopicErrors(t *testing.T) {
	type topic = kmsg.CreateTopicsRequestTopic
	type assigned = []kmsg.CreateTopicsRequestTopicReplicaAssignment
	simulate(t, topicOn(ids(1), 0), func(_ *testing.T, r *rig) {
		for _, test := range []struct {
			topic topic
			want  *kerr.Error
		}{
			{topic{Topic: "t", NumPartitions: 1, ReplicationFactor: 1}, kerr.TopicAlreadyExists},
			{topic{Topic: "a b", NumPartitions: 1, ReplicationFactor: 1}, kerr.InvalidTopicException},
			{topic{Topic: "n", NumPartitions: 0, ReplicationFactor: 1}, kerr.InvalidPartitions},
			{topic{Topic: "n", NumPartitions: 1 << 30, ReplicationFactor: 1}, kerr.PolicyViolation},
			{topic{Topic: "n", NumPartitions: 1, ReplicationFactor: 7}, kerr.InvalidReplicationFactor},
			{topic{Topic: "n", NumPartitions: 1, ReplicationFactor: 1, Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "x", Value: new("1")}}}, kerr.InvalidConfig},
			{topic{Topic: "n", NumPartitions: 1, ReplicationFactor: -1, ReplicaAssignment: assigned{{Replicas: ids(1)}}}, kerr.InvalidRequest},
			{topic{Topic: "n", NumPartitions: -1, ReplicationFactor: -1, ReplicaAssignment: assigned{{Partition: 1, Replicas: ids(1)}}}, kerr.InvalidReplicaAssignment},
		} {
			resp := ask[*kmsg.CreateTopicsResponse](r, 1, &kmsg.CreateTopicsRequest{Version: 7, Topics: []topic{test.topic}})
			r.code(fmt.Sprintf("%+v", test.topic), resp.Topics[0].ErrorCode, test.want)
		}
		r.same("partitions of n", len(r.partitions("n")), 0)
	})
}

func TestTopicIsCreatedByUseAndDeletedWithItsData(t *testing.T) {
	simulate(t, broker.Config{Nodes: broker.Nodes(1)}, func(t *testing.T, r *rig) {
		r.ok(r.newClient(kgo.AllowAutoTopicCreation()).ProduceSync(t.Context(), &kgo.Record{Topic: "t", Value: []byte("a")}).FirstErr())
		r.expect("leader 1 of [1], ISR [1]")
		must(r.admin.DeleteTopic(t.Context(), "t"))
		r.same("bytes and topics", []any{r.used(1), len(r.logDir(1).Topics)}, []int{0, 0})
	})
}

func TestDeleteRecordsWithinABatch(t *testing.T) {
	simulate(t, topicOn(ids(1, 2), 0), func(t *testing.T, r *rig) {
		r.write(1, acksAll, "a", "b", "c")
		r.ok(must(r.admin.DeleteRecords(t.Context(), kadm.OffsetsList{{Topic: "t", At: 2}}.Offsets())).Error())
		r.move(0, ids(3, 4))
		r.expect("leader 3 of [3 4], ISR [3 4]")
		r.same("records after a move", consume(t, r.newClient(kgo.ConsumeTopics("t")), 1), []string{"c"})
	})
}

func TestConfigsAreInheritedWithTheirSource(t *testing.T) {
	config := topicOn(ids(1), 0)
	config.Settings = map[string]string{"message.max.bytes": "4000"}
	simulate(t, config, func(_ *testing.T, r *rig) {
		expect := func(via int32, want string) {
			r.t.Helper()
			got := ask[*kmsg.DescribeConfigsResponse](r, via, &kmsg.DescribeConfigsRequest{Version: 4, Resources: []kmsg.DescribeConfigsRequestResource{
				{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: "t", ConfigNames: []string{"max.message.bytes"}},
			}}).Resources[0].Configs[0]
			r.same("max.message.bytes", fmt.Sprint(*got.Value, " ", got.Source), want)
		}
		expect(1, "4000 STATIC_BROKER_CONFIG")
		r.code("cluster default", r.set(2, kmsg.ConfigResourceTypeBroker, "", "message.max.bytes", "3000"), nil)
		r.setBroker(1, "message.max.bytes", "20")
		expect(1, "20 DYNAMIC_BROKER_CONFIG")
		expect(2, "3000 DYNAMIC_DEFAULT_BROKER_CONFIG")
		r.code("write", r.write(1, 1, "a"), kerr.MessageTooLarge)
		r.setTopic("max.message.bytes", "1000")
		expect(1, "1000 DYNAMIC_TOPIC_CONFIG")
		r.code("write", r.write(1, 1, "a"), nil)

		r.code("another broker's config", r.set(2, kmsg.ConfigResourceTypeBroker, "1", leaderRate, "1"), kerr.InvalidRequest)
	})
}

func TestDescribeTopicPartitionsPages(t *testing.T) {
	config := broker.Config{Topics: []broker.Topic{
		{Name: "c", Partitions: broker.Partitions(5, 0)},
		{Name: "a", Partitions: broker.Partitions(2500, 0)},
		{Name: "b", Partitions: broker.Partitions(1500, 0)},
	}}
	simulate(t, config, func(_ *testing.T, r *rig) {
		var pages []string
		for req := (&kmsg.DescribeTopicPartitionsRequest{ResponsePartitionLimit: 9999}); ; {
			resp := ask[*kmsg.DescribeTopicPartitionsResponse](r, 1, req)
			page := ""
			for _, t := range resp.Topics {
				page += fmt.Sprintf("(%s %d+%d)", *t.Topic, t.Partitions[0].Partition, len(t.Partitions))
			}
			if pages = append(pages, page); resp.NextCursor == nil {
				break
			}
			req.Cursor = (*kmsg.DescribeTopicPartitionsRequestCursor)(resp.NextCursor)
		}
		r.same("pages", pages, []string{"(a 0+2000)", "(a 2000+500)(b 0+1500)", "(c 0+5)"})
		r.same("requests", r.Requests(), map[kmsg.Key]int64{kmsg.DescribeTopicPartitions: 3})
	})
}
