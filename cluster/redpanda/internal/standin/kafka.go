package standin

import (
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// versions holds the newest version of each call that Redpanda 24.3 and ballast have in common.
var versions = map[kmsg.Key]int16{
	kmsg.ApiVersions: 3, kmsg.Metadata: 8, kmsg.CreateTopics: 5, kmsg.DescribeLogDirs: 2,
	kmsg.DescribeConfigs: 4, kmsg.IncrementalAlterConfigs: 1, kmsg.AlterPartitionAssignments: 0, kmsg.ListPartitionReassignments: 0,
}

func (c *Cluster) serveKafka(n *node, serving *sync.WaitGroup) {
	for {
		conn, err := n.kafka.Accept()
		if err != nil {
			return
		}
		c.mu.Lock()
		n.conns[conn] = true
		if n.dead {
			conn.Close()
		}
		c.mu.Unlock()
		serving.Go(func() {
			defer conn.Close()
			for c.exchange(n, conn) {
			}
		})
	}
}

// exchange answers one request, and reports whether the connection is still good.
func (c *Cluster) exchange(n *node, conn net.Conn) bool {
	var size uint32
	if binary.Read(conn, binary.BigEndian, &size) != nil || size > 1<<24 {
		return false
	}
	frame := kbin.Reader{Src: make([]byte, size)}
	if _, err := io.ReadFull(conn, frame.Src); err != nil {
		return false
	}
	key, version, correlation, _ := frame.Int16(), frame.Int16(), frame.Int32(), frame.NullableString()
	resp := c.respond(n, kmsg.Key(key), version, &frame)
	if resp == nil {
		return false
	}
	out := kbin.AppendInt32(make([]byte, 4), correlation)
	if resp.IsFlexible() && resp.Key() != kmsg.ApiVersions.Int16() {
		out = append(out, 0)
	}
	out = resp.AppendTo(out)
	binary.BigEndian.PutUint32(out, uint32(len(out)-4))
	_, err := conn.Write(out)
	return err == nil
}

func (c *Cluster) respond(n *node, key kmsg.Key, version int16, frame *kbin.Reader) kmsg.Response {
	newest, supported := versions[key]
	switch {
	case key == kmsg.ApiVersions:
		return apiVersions(version)
	case !supported || version > newest:
		return nil
	}
	req := key.Request()
	if req.SetVersion(version); req.IsFlexible() {
		kmsg.SkipTags(frame)
	}
	if req.ReadFrom(frame.Src) != nil {
		return nil
	}
	defer c.lock()()
	if slices.Contains([]kmsg.Key{kmsg.CreateTopics, kmsg.IncrementalAlterConfigs, kmsg.AlterPartitionAssignments}, key) {
		c.changes = append(c.changes, key.Name())
	}
	resp := c.dispatch(n, req)
	resp.SetVersion(version)
	return resp
}

func (c *Cluster) dispatch(n *node, req kmsg.Request) kmsg.Response {
	switch req := req.(type) {
	case *kmsg.MetadataRequest:
		return c.metadata(req)
	case *kmsg.DescribeLogDirsRequest:
		return c.logDirs(n)
	case *kmsg.DescribeConfigsRequest:
		return c.describeConfigs(req)
	case *kmsg.IncrementalAlterConfigsRequest:
		return c.alterConfigs(req)
	case *kmsg.AlterPartitionAssignmentsRequest:
		return c.reassign(req)
	case *kmsg.CreateTopicsRequest:
		return c.createTopics(req)
	}
	return c.reassignments()
}

func apiVersions(version int16) kmsg.Response {
	resp := kmsg.NewPtrApiVersionsResponse()
	if resp.Version = version; version > versions[kmsg.ApiVersions] {
		resp.Version, resp.ErrorCode = 0, kerr.UnsupportedVersion.Code
	}
	for key, newest := range versions {
		resp.ApiKeys = append(resp.ApiKeys, kmsg.ApiVersionsResponseApiKey{ApiKey: key.Int16(), MaxVersion: newest})
	}
	return resp
}

// metadata tells Redpanda's untruths: the ISR is the replica list, a move shows its target at once, a leaderless
// partition shows its former leader, and dead brokers and internal namespaces are left out.
func (c *Cluster) metadata(req *kmsg.MetadataRequest) kmsg.Response {
	resp := kmsg.NewPtrMetadataResponse()
	resp.ClusterID, resp.ControllerID = new("redpanda."+c.cfg.ID), c.controller
	for _, n := range c.members() {
		if !n.dead {
			port := n.kafka.Addr().(*net.TCPAddr).Port
			resp.Brokers = append(resp.Brokers, kmsg.MetadataResponseBroker{NodeID: n.id, Host: "127.0.0.1", Port: int32(port), Rack: &n.rack})
		}
	}
	var topics []string
	for _, t := range req.Topics {
		topics = append(topics, *t.Topic)
	}
	for _, p := range c.partitions {
		if req.Topics == nil && p.ns == "kafka" && p.id == 0 {
			topics = append(topics, p.topic)
		}
	}
	for _, name := range topics {
		t := kmsg.MetadataResponseTopic{Topic: &name, ErrorCode: kerr.UnknownTopicOrPartition.Code}
		for _, p := range c.topic("kafka", name) {
			t.ErrorCode = 0
			t.Partitions = append(t.Partitions, kmsg.MetadataResponseTopicPartition{Partition: p.id, Leader: p.former, Replicas: p.replicas, ISR: p.replicas})
		}
		resp.Topics = append(resp.Topics, t)
	}
	return resp
}

func (c *Cluster) logDirs(n *node) kmsg.Response {
	local, remote := kmsg.NewDescribeLogDirsResponseDir(), kmsg.NewDescribeLogDirsResponseDir()
	local.Dir, remote.Dir = "/var/lib/redpanda/data", "remote://bucket"
	for _, p := range c.heldBy(n.id) {
		if p.ns != "kafka" || c.cfg.DenyLogDirs {
			continue
		}
		entry := func(size int64) kmsg.DescribeLogDirsResponseDirTopic {
			return kmsg.DescribeLogDirsResponseDirTopic{
				Topic: p.topic, Partitions: []kmsg.DescribeLogDirsResponseDirTopicPartition{{Partition: p.id, Size: size}},
			}
		}
		local.Topics, remote.Topics = append(local.Topics, entry(p.sizeOn(n.id))), append(remote.Topics, entry(10*p.size))
	}
	return &kmsg.DescribeLogDirsResponse{Dirs: []kmsg.DescribeLogDirsResponseDir{local, remote}}
}
