package standin

import (
	"encoding/binary"
	"io"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// versions holds the newest version of each call that a release and ballast have in common.
var versions = map[Release]map[kmsg.Key]int16{
	Old: {
		kmsg.ApiVersions: 3, kmsg.Metadata: 7, kmsg.CreateTopics: 5, kmsg.DescribeLogDirs: 2, kmsg.ListOffsets: 4,
		kmsg.DescribeConfigs: 4, kmsg.IncrementalAlterConfigs: 1, kmsg.AlterPartitionAssignments: 0, kmsg.ListPartitionReassignments: 0,
		kmsg.ListGroups: 3, kmsg.DescribeGroups: 5, kmsg.OffsetFetch: 7, kmsg.CreatePartitions: 3,
	},
	New: {
		kmsg.ApiVersions: 4, kmsg.Metadata: 12, kmsg.CreateTopics: 7, kmsg.DescribeLogDirs: 2, kmsg.ListOffsets: 6, kmsg.DescribeCluster: 0,
		kmsg.DescribeConfigs: 4, kmsg.IncrementalAlterConfigs: 1, kmsg.AlterPartitionAssignments: 0, kmsg.ListPartitionReassignments: 0,
		kmsg.ListGroups: 3, kmsg.DescribeGroups: 5, kmsg.OffsetFetch: 7, kmsg.CreatePartitions: 3,
	},
}

func (c *Cluster) serveKafka(s *server) {
	for {
		conn, err := s.kafka.Accept()
		if err != nil {
			return
		}
		unlock := c.lock()
		s.conns[conn] = true
		if s.thawed == nil && !c.reach(s) {
			conn.Close()
		}
		unlock()
		c.serving.Go(func() {
			defer conn.Close()
			for c.exchange(s, conn) {
			}
		})
	}
}

// exchange answers one request, and reports whether the connection is still good.
func (c *Cluster) exchange(s *server, conn net.Conn) bool {
	var size uint32
	if binary.Read(conn, binary.BigEndian, &size) != nil || size > 1<<24 {
		return false
	}
	frame := kbin.Reader{Src: make([]byte, size)}
	if _, err := io.ReadFull(conn, frame.Src); err != nil {
		return false
	}
	key, version, correlation, _ := frame.Int16(), frame.Int16(), frame.Int32(), frame.NullableString()
	resp := c.respond(s, kmsg.Key(key), version, &frame)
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

func (c *Cluster) respond(s *server, key kmsg.Key, version int16, frame *kbin.Reader) kmsg.Response {
	defer c.lock()()
	newest, supported := versions[c.cfg.Release][key]
	switch {
	case !c.reach(s):
		return nil
	case key == kmsg.ApiVersions:
		return c.apiVersions(version)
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
	changes := slices.Contains([]kmsg.Key{kmsg.CreateTopics, kmsg.CreatePartitions, kmsg.IncrementalAlterConfigs, kmsg.AlterPartitionAssignments}, key)
	lost := c.record(Call{s.id, key.Name(), changes})
	resp := c.dispatch(s, req)
	if changes {
		c.commit(time.Now())
	}
	if lost {
		return nil
	}
	resp.SetVersion(version)
	return resp
}

func (c *Cluster) dispatch(s *server, req kmsg.Request) kmsg.Response {
	switch req := req.(type) {
	case *kmsg.MetadataRequest:
		return c.metadata(s, req)
	case *kmsg.DescribeClusterRequest:
		return c.describeCluster(s)
	case *kmsg.DescribeLogDirsRequest:
		return c.logDirs(s, req)
	case *kmsg.ListOffsetsRequest:
		return c.listOffsets(s, req)
	case *kmsg.DescribeConfigsRequest:
		return c.describeConfigs(s, req)
	case *kmsg.IncrementalAlterConfigsRequest:
		return c.alterConfigs(s, req)
	case *kmsg.AlterPartitionAssignmentsRequest:
		return c.reassign(s, req)
	case *kmsg.CreateTopicsRequest:
		return c.createTopics(s, req)
	case *kmsg.CreatePartitionsRequest:
		return c.createPartitions(s, req)
	case *kmsg.ListGroupsRequest:
		return c.listGroups(s)
	case *kmsg.DescribeGroupsRequest:
		return c.describeGroups(req)
	case *kmsg.OffsetFetchRequest:
		return c.offsetFetch(s, req)
	}
	return c.reassignments(s)
}

func (c *Cluster) apiVersions(version int16) kmsg.Response {
	resp, known := kmsg.NewPtrApiVersionsResponse(), versions[c.cfg.Release]
	if resp.Version = version; version > known[kmsg.ApiVersions] {
		resp.Version, resp.ErrorCode = 0, kerr.UnsupportedVersion.Code
	}
	for key, newest := range known {
		resp.ApiKeys = append(resp.ApiKeys, kmsg.ApiVersionsResponseApiKey{ApiKey: key.Int16(), MaxVersion: newest})
	}
	return resp
}
