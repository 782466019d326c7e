package standin

import (
	"cmp"
	"crypto/sha256"
	"net"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (s *server) port() int32 {
	_, text, _ := net.SplitHostPort(s.kafka.Addr().String())
	port, _ := strconv.ParseInt(text, 10, 32)
	return int32(port)
}

// metadata tells Redpanda's untruths: the ISR is the replica list, a move shows its target at once, a leaderless
// partition shows its former leader, and dead brokers and internal namespaces are left out. A node in recovery mode
// names no leader at all.
func (c *Cluster) metadata(s *server, req *kmsg.MetadataRequest) *kmsg.MetadataResponse {
	view, resp := c.view(s), kmsg.NewPtrMetadataResponse()
	resp.ClusterID, resp.ControllerID = new("redpanda."+c.cfg.ID), view.controller
	for _, id := range view.idsWhere(func(n *node) bool { return !n.down }) {
		peer := c.servers[id-1]
		resp.Brokers = append(resp.Brokers, kmsg.MetadataResponseBroker{NodeID: id, Host: peer.host, Port: peer.port(), Rack: new(view.node(id).rack)})
	}
	var topics []string
	for _, t := range req.Topics {
		topics = append(topics, *t.Topic)
	}
	for _, p := range view.where(func(p *partition) bool { return req.Topics == nil && p.ns == "kafka" && p.id == 0 }) {
		topics = append(topics, p.topic)
	}
	for _, name := range topics {
		sum := sha256.Sum256([]byte(name))
		t := kmsg.MetadataResponseTopic{Topic: &name, TopicID: [16]byte(sum[:]), ErrorCode: kerr.UnknownTopicOrPartition.Code}
		for _, p := range view.topic("kafka", name) {
			listed := kmsg.MetadataResponseTopicPartition{Partition: p.id, Leader: p.former, Replicas: p.replicas, ISR: p.replicas}
			if c.now.node(s.id).recovery {
				listed.Leader, listed.ErrorCode = none, kerr.PolicyViolation.Code
			} else if p.disabled {
				listed.Leader, listed.ErrorCode = none, kerr.ReplicaNotAvailable.Code
			}
			t.ErrorCode, t.IsInternal, t.Partitions = 0, name == "__consumer_offsets", append(t.Partitions, listed)
		}
		resp.Topics = append(resp.Topics, t)
	}
	return resp
}

func (c *Cluster) describeCluster(s *server) kmsg.Response {
	metadata := c.metadata(s, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}})
	resp := kmsg.NewPtrDescribeClusterResponse()
	resp.ClusterID, resp.ControllerID = *metadata.ClusterID, metadata.ControllerID
	for _, b := range metadata.Brokers {
		resp.Brokers = append(resp.Brokers, kmsg.DescribeClusterResponseBroker{NodeID: b.NodeID, Host: b.Host, Port: b.Port, Rack: b.Rack})
	}
	return resp
}

func (c *Cluster) logDirs(s *server, req *kmsg.DescribeLogDirsRequest) kmsg.Response {
	local, remote := kmsg.NewDescribeLogDirsResponseDir(), kmsg.NewDescribeLogDirsResponseDir()
	local.Dir, remote.Dir = dataDir, "remote://bucket"
	for _, p := range c.now.heldBy(s.id) {
		asked := req.Topics == nil || slices.ContainsFunc(req.Topics, func(t kmsg.DescribeLogDirsRequestTopic) bool {
			return t.Topic == p.topic && slices.Contains(t.Partitions, p.id)
		})
		if !asked || p.ns != "kafka" || c.now.lacks(p, s.id) || c.cfg.DenyLogDirs {
			continue
		}
		entry := func(size int64) kmsg.DescribeLogDirsResponseDirTopic {
			return kmsg.DescribeLogDirsResponseDirTopic{
				Topic: p.topic, Partitions: []kmsg.DescribeLogDirsResponseDirTopicPartition{{Partition: p.id, Size: size}},
			}
		}
		local.Topics, remote.Topics = append(local.Topics, entry(p.sizeOn(s.id))), append(remote.Topics, entry(10*p.size))
	}
	return &kmsg.DescribeLogDirsResponse{Dirs: []kmsg.DescribeLogDirsResponseDir{local, remote}}
}

// listOffsets is answered by a partition's leader alone, whatever replica id the request gives.
func (c *Cluster) listOffsets(s *server, req *kmsg.ListOffsetsRequest) kmsg.Response {
	resp := kmsg.NewPtrListOffsetsResponse()
	for _, t := range req.Topics {
		answer := kmsg.ListOffsetsResponseTopic{Topic: t.Topic}
		for _, asked := range t.Partitions {
			end := kmsg.ListOffsetsResponseTopicPartition{Partition: asked.Partition, ErrorCode: kerr.NotLeaderForPartition.Code}
			if p := c.now.find("kafka", t.Topic, asked.Partition); p != nil && p.leader == s.id {
				end.ErrorCode, end.Offset = 0, p.lastOffsetOn(s.id)+1
				if earliest := asked.Timestamp == -2; earliest {
					end.Offset = 0
				}
			}
			answer.Partitions = append(answer.Partitions, end)
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}

// describeConfigs describes topics and the answering broker, and nothing for the cluster as a whole.
func (c *Cluster) describeConfigs(s *server, req *kmsg.DescribeConfigsRequest) kmsg.Response {
	resp := kmsg.NewPtrDescribeConfigsResponse()
	for _, r := range req.Resources {
		answer := kmsg.DescribeConfigsResponseResource{ResourceType: r.ResourceType, ResourceName: r.ResourceName}
		add := func(name, value string) {
			if r.ConfigNames == nil || slices.Contains(r.ConfigNames, name) {
				answer.Configs = append(answer.Configs, kmsg.DescribeConfigsResponseResourceConfig{Name: name, Value: &value, Source: kmsg.ConfigSourceDefaultConfig})
			}
		}
		switch partitions := c.view(s).topic("kafka", r.ResourceName); {
		case r.ResourceType != kmsg.ConfigResourceTypeTopic && r.ResourceName != strconv.Itoa(int(s.id)):
			answer.ErrorCode = kerr.InvalidRequest.Code
		case r.ResourceType != kmsg.ConfigResourceTypeTopic:
			add("log.dirs", dataDir)
		case len(partitions) == 0:
			answer.ErrorCode = kerr.UnknownTopicOrPartition.Code
		default:
			add("cleanup.policy", "delete")
			if inherited, _ := c.view(s).setting("default_leaders_preference").(string); c.cfg.Release == New {
				add("redpanda.leaders.preference", cmp.Or(partitions[0].pin, inherited, "none"))
			}
		}
		resp.Resources = append(resp.Resources, answer)
	}
	return resp
}

// reassignments gives the target alone as the replicas, where Kafka gives the union.
func (c *Cluster) reassignments(s *server) kmsg.Response {
	resp := kmsg.NewPtrListPartitionReassignmentsResponse()
	for _, p := range c.view(s).moving() {
		if p.ns == "kafka" {
			resp.Topics = append(resp.Topics, kmsg.ListPartitionReassignmentsResponseTopic{
				Topic: p.topic,
				Partitions: []kmsg.ListPartitionReassignmentsResponseTopicPartition{
					{Partition: p.id, Replicas: p.replicas, AddingReplicas: p.adding(), RemovingReplicas: p.removing()},
				},
			})
		}
	}
	return resp
}
