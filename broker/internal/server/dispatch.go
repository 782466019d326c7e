package server

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/wire"
)

// api is a kind of request that the brokers answer.
type api struct {
	oldest, newest int16
	// serve fills in the response. An error closes the connection.
	serve func(*call, kmsg.Request, kmsg.Response) error
}

// errNoResponse is how a handler says that the request gets no answer.
var errNoResponse = errors.New("no response")

// locked adapts a handler that runs with the lock held.
func locked[Req kmsg.Request, Resp kmsg.Response](oldest, newest int16, handle func(*call, Req, Resp)) api {
	return unlocked(oldest, newest, func(c *call, req Req, resp Resp) {
		c.lock()
		defer c.unlock()
		handle(c, req, resp)
	})
}

// unlocked adapts a handler that takes the lock itself, when it needs to.
func unlocked[Req kmsg.Request, Resp kmsg.Response](oldest, newest int16, handle func(*call, Req, Resp)) api {
	return api{oldest, newest, func(c *call, req kmsg.Request, resp kmsg.Response) error {
		handle(c, req.(Req), resp.(Resp))
		return nil
	}}
}

// apis is all that is advertised, besides ApiVersions itself. The ranges reach down to versions
// that no client sends, because librdkafka turns features off unless it sees them.
var apis = map[kmsg.Key]api{
	kmsg.Produce:              {0, 13, (*call).produce},
	kmsg.Fetch:                locked(4, 18, (*call).fetch),
	kmsg.ListOffsets:          locked(1, 11, (*call).listOffsets),
	kmsg.OffsetForLeaderEpoch: locked(2, 4, (*call).offsetForLeaderEpoch),
	kmsg.DeleteRecords:        locked(0, 2, (*call).deleteRecords),
	kmsg.InitProducerID:       locked(0, 5, (*call).initProducerID),

	kmsg.Metadata:                locked(0, 13, (*call).metadata),
	kmsg.DescribeTopicPartitions: locked(0, 0, (*call).describeTopicPartitions),
	kmsg.DescribeCluster:         locked(0, 2, (*call).describeCluster),
	kmsg.DescribeQuorum:          locked(0, 2, (*call).describeQuorum),
	kmsg.DescribeLogDirs:         locked(1, 5, (*call).describeLogDirs),
	kmsg.AlterReplicaLogDirs:     locked(1, 2, (*call).alterReplicaLogDirs),
	kmsg.UnregisterBroker:        locked(0, 0, (*call).unregisterBroker),

	kmsg.CreateTopics:               locked(2, 7, (*call).createTopics),
	kmsg.CreatePartitions:           locked(0, 3, (*call).createPartitions),
	kmsg.DeleteTopics:               locked(1, 6, (*call).deleteTopics),
	kmsg.DescribeConfigs:            locked(1, 4, (*call).describeConfigs),
	kmsg.IncrementalAlterConfigs:    locked(0, 1, (*call).alterConfigs),
	kmsg.ElectLeaders:               locked(0, 2, (*call).electLeaders),
	kmsg.AlterPartitionAssignments:  locked(0, 1, (*call).alterAssignments),
	kmsg.ListPartitionReassignments: locked(0, 0, (*call).listReassignments),

	kmsg.FindCoordinator: locked(0, 6, (*call).findCoordinator),
	kmsg.JoinGroup:       unlocked(0, 9, (*call).joinGroup),
	kmsg.SyncGroup:       unlocked(0, 5, (*call).syncGroup),
	kmsg.Heartbeat:       locked(0, 4, (*call).heartbeat),
	kmsg.LeaveGroup:      locked(0, 5, (*call).leaveGroup),
	kmsg.OffsetCommit:    locked(2, 9, (*call).offsetCommit),
	kmsg.OffsetFetch:     locked(1, 9, (*call).offsetFetch),
	kmsg.DescribeGroups:  locked(0, 6, (*call).describeGroups),
	kmsg.ListGroups:      locked(0, 5, (*call).listGroups),
	kmsg.DeleteGroups:    locked(0, 2, (*call).deleteGroups),
}

// dispatch answers a request. The response is nil if none is owed; an error ends the connection,
// as in Kafka, since there is no way to answer what is not understood.
func (c *call) dispatch(frame wire.Request) (kmsg.Response, error) {
	c.count(frame.Key)
	c.clientID = frame.ClientID
	if frame.Key == kmsg.ApiVersions {
		return c.apiVersions(frame)
	}
	api, ok := apis[frame.Key]
	if !ok || frame.Version < api.oldest || frame.Version > api.newest {
		return nil, fmt.Errorf("%s version %d is not supported", frame.Key.Name(), frame.Version)
	}
	req, err := frame.Decode()
	if err != nil {
		return nil, err
	}
	resp := req.ResponseKind()
	if err = api.serve(c, req, resp); errors.Is(err, errNoResponse) {
		return nil, nil
	}
	return resp, err
}
