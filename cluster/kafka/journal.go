package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// journalWait is how long the journal's leader may take over one request. It is short, because a leader that has
// crashed or hangs is soon replaced.
const journalWait = 4 * time.Second

// Journal reads and writes cluster.JournalTopic. It is safe for concurrent use.
type Journal struct {
	client *Client
	leader atomic.Pointer[journalLeader] // nil after any failure
}

type journalLeader struct {
	id      cluster.BrokerID
	address string
	topicID [16]byte
}

// Journal returns the client's way to the topic that holds shared jobs. It sends nothing.
func (c *Client) Journal() *Journal { return &Journal{client: c} }

// journalSettings keep every record until ballast trims it, and keep the lock usable on one broker.
var journalSettings = map[string]string{
	"cleanup.policy":           "delete",
	"retention.ms":             "-1",
	"retention.bytes":          "-1",
	"segment.bytes":            "16777216",
	"max.message.bytes":        "1048588",
	"compression.type":         "producer",
	"flush.messages":           "1",
	cluster.UncleanElectionKey: "false",
}

func journalConfigs() []kmsg.CreateTopicsRequestTopicConfig {
	var configs []kmsg.CreateTopicsRequestTopicConfig
	for _, name := range slices.Sorted(maps.Keys(journalSettings)) {
		configs = append(configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: new(journalSettings[name])})
	}
	return configs
}

// Exists reports whether the cluster has the topic. Kafka hides that from a user who may not describe the topic, so
// the brokers' log directories are then asked, which no ACL filters by topic.
func (j *Journal) Exists(ctx context.Context) (bool, error) {
	if err := j.client.conn.Prepare(ctx); err != nil {
		return false, err
	}
	ctx, cancel := j.client.limits.within(ctx, brokerWait)
	defer cancel()
	listed, err := j.client.metadata(ctx, []string{cluster.JournalTopic})
	if err != nil {
		return false, unread("topic "+cluster.JournalTopic, err)
	}
	switch _, err := j.leaderIn(listed); {
	case errors.Is(err, cluster.ErrNotFound):
		return false, nil
	case errors.Is(err, cluster.ErrDenied):
		return j.onAnyDisk(ctx, listed.Brokers), nil
	case errors.Is(err, errLeftOut):
		return false, err
	}
	return true, nil
}

func (j *Journal) onAnyDisk(ctx context.Context, listed []kmsg.MetadataResponseBroker) bool {
	var brokers []cluster.BrokerID
	for _, b := range listed {
		brokers = append(brokers, cluster.BrokerID(b.NodeID))
	}
	req := kmsg.NewPtrDescribeLogDirsRequest()
	req.Topics = []kmsg.DescribeLogDirsRequestTopic{{Topic: cluster.JournalTopic, Partitions: []int32{0}}}
	replies := askEach(ctx, j.client.limits, brokers, func(ctx context.Context, id cluster.BrokerID) (bool, error) {
		resp, err := req.RequestWith(ctx, j.client.pool.to(j.client.directory.address(id), forOwnFacts))
		if err != nil {
			return false, err
		}
		return slices.ContainsFunc(resp.Dirs, func(dir kmsg.DescribeLogDirsResponseDir) bool {
			return slices.ContainsFunc(dir.Topics, func(t kmsg.DescribeLogDirsResponseDirTopic) bool {
				return t.Topic == cluster.JournalTopic && len(t.Partitions) > 0
			})
		}), nil
	})
	return slices.ContainsFunc(replies, func(r reply[bool]) bool { return r.value })
}

// leaderIn finds the partition's leader in metadata, and remembers it.
func (j *Journal) leaderIn(listed listing) (*journalLeader, error) {
	if len(listed.Brokers) == 0 || len(listed.Topics) == 0 { // with ZooKeeper, a broker that has just started knows nothing
		return nil, errLeftOut
	}
	topic := listed.Topics[0]
	if err := j.client.answered(kmsg.Metadata, topic.ErrorCode, nil); err != nil {
		return nil, err
	}
	at := slices.IndexFunc(topic.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Partition == 0 })
	if at < 0 {
		return nil, errLeftOut
	}
	partition := topic.Partitions[at]
	if partition.Leader < 0 && hidesLeader(partition.ErrorCode) {
		return nil, &failure{"its leader cannot be reached from here (" + kerr.TypedErrorForCode(partition.ErrorCode).Message + ")", cluster.ErrUnreachable, nil}
	}
	id := cluster.BrokerID(partition.Leader)
	leader := &journalLeader{id, j.client.directory.address(id), topic.TopicID}
	if leader.address == "" {
		return nil, cluster.ErrNoLeader
	}
	j.leader.Store(leader)
	return leader, nil
}

// onLeader makes a call on the partition's leader. Only metadata is believed when it says that the topic is gone,
// since a new leader may not have heard of the topic yet.
func (j *Journal) onLeader(ctx context.Context, call func(context.Context, sender, [16]byte) error) error {
	if err := j.client.conn.Prepare(ctx); err != nil {
		return err
	}
	ctx, cancel := j.client.limits.within(ctx, journalWait)
	defer cancel()
	leader := j.leader.Load()
	if leader == nil {
		listed, err := j.client.metadata(ctx, []string{cluster.JournalTopic})
		if err != nil {
			return unread("its leader", err)
		}
		if leader, err = j.leaderIn(listed); err != nil {
			return err
		}
	}
	to := route{leader.address, forJournal}
	err := call(ctx, func(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
		resp, err := j.client.pool.to(to.address, to.purpose)(ctx, req)
		if err != nil && !errors.Is(err, cluster.ErrReadOnly) {
			j.client.pool.drop(func(open route) bool { return open == to })
			return nil, brokerSilent(leader.id, err)
		}
		return resp, err
	}, leader.topicID)
	if err != nil {
		j.leader.Store(nil)
	}
	if errors.Is(err, cluster.ErrNotFound) || errors.Is(err, cluster.ErrNoController) {
		return &failure{fmt.Sprintf("broker %d: %v", leader.id, err), cluster.ErrRetriable, nil}
	}
	return err
}

// Trim deletes the records before an offset.
func (j *Journal) Trim(ctx context.Context, before int64) error {
	return j.onLeader(ctx, func(ctx context.Context, leader sender, _ [16]byte) error {
		req := kmsg.NewPtrDeleteRecordsRequest()
		req.TimeoutMillis = j.client.limits.millis(journalWait)
		req.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: cluster.JournalTopic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: before}}}}
		resp, err := req.RequestWith(ctx, leader)
		if err != nil {
			return err
		}
		if len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 {
			return errChangeLeftOut
		}
		return j.client.answered(kmsg.DeleteRecords, resp.Topics[0].Partitions[0].ErrorCode, nil)
	})
}

// Delete deletes the topic.
func (j *Journal) Delete(ctx context.Context) error {
	req := kmsg.NewPtrDeleteTopicsRequest()
	req.TimeoutMillis = j.client.limits.millis(writeWait)
	req.TopicNames, req.Topics = []string{cluster.JournalTopic}, []kmsg.DeleteTopicsRequestTopic{{Topic: new(cluster.JournalTopic)}}
	resp, err := req.RequestWith(ctx, sender(j.client.changeCluster))
	if j.leader.Store(nil); err != nil {
		return err
	}
	if len(resp.Topics) == 0 {
		return errChangeLeftOut
	}
	return j.client.answered(kmsg.DeleteTopics, resp.Topics[0].ErrorCode, resp.Topics[0].ErrorMessage)
}
