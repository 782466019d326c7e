package clustertest

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Stop shuts a broker down cleanly and waits until the others know.
func (c *Cluster) Stop(t testing.TB, id int32) {
	t.Helper()
	c.end(t, id, c.nodes.stop)
}

// Kill crashes a broker and waits until the others know.
func (c *Cluster) Kill(t testing.TB, id int32) {
	t.Helper()
	c.end(t, id, c.nodes.kill)
}

// Crash is Kill without the wait: the broker looks alive until its session ends.
func (c *Cluster) Crash(t testing.TB, id int32) {
	t.Helper()
	c.signal(t, id, c.nodes.kill)
}

func (c *Cluster) end(t testing.TB, id int32, how func(int32) error) {
	t.Helper()
	c.signal(t, id, how)
	Eventually(t, fmt.Sprintf("the cluster to miss broker %d", id), c.membershipAgreed)
}

func (c *Cluster) signal(t testing.TB, id int32, how func(int32) error) {
	t.Helper()
	c.setStopped(id, true)
	if t != c.owner {
		t.Cleanup(func() { c.Start(t, id) })
	}
	must(t, fmt.Sprintf("end broker %d", id), how(id))
}

// Start brings a stopped broker back and waits until every broker lists it.
// Its replicas may still be catching up: see WaitInSync.
func (c *Cluster) Start(t testing.TB, id int32) {
	t.Helper()
	if slices.Contains(c.Running(), id) {
		return
	}
	must(t, fmt.Sprintf("start broker %d", id), c.nodes.start(id))
	c.setStopped(id, false)
	Eventually(t, fmt.Sprintf("broker %d to join", id), c.membershipAgreed)
}

func (c *Cluster) setStopped(id int32, stopped bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped[id] = stopped
}

// membershipAgreed checks that each running broker lists exactly the running
// brokers, and names no other as a leader.
func (c *Cluster) membershipAgreed() error {
	running := c.Running()
	for _, id := range running {
		metadata, err := c.metadata(id)
		if err != nil {
			return err
		}
		var listed []int32
		for _, b := range metadata.Brokers {
			listed = append(listed, b.NodeID)
		}
		if slices.Sort(listed); !slices.Equal(listed, running) {
			return fmt.Errorf("broker %d lists %v, want %v", id, listed, running)
		}
		for _, topic := range metadata.Topics {
			for _, p := range topic.Partitions {
				if p.Leader >= 0 && !slices.Contains(running, p.Leader) {
					return fmt.Errorf("broker %d says that %d leads %s-%d", id, p.Leader, *topic.Topic, p.Partition)
				}
			}
		}
	}
	return nil
}

// Controller returns the id of the active controller.
func (c *Cluster) Controller(t testing.TB) int32 {
	t.Helper()
	var id int32
	Eventually(t, "a controller", func() (err error) {
		id, err = c.controller()
		return err
	})
	return id
}

// MoveController makes another node the controller and waits until it is.
// KRaft needs Options.Controllers of 3. With ZooKeeper, the broker that was
// the controller is restarted.
func (c *Cluster) MoveController(t testing.TB) {
	t.Helper()
	before := c.Controller(t)
	Eventually(t, "a new controller", func() error {
		now, err := c.controller()
		if err != nil || now != before {
			return err
		}
		must(t, "move the controller", c.nodes.moveController(before))
		return fmt.Errorf("node %d is still the controller", before)
	})
	Eventually(t, "the brokers to agree", c.membershipAgreed)
}

// StopController takes away the whole quorum, or ZooKeeper. It does not wait,
// since the brokers have no way to say that they have noticed.
func (c *Cluster) StopController(t testing.TB) {
	t.Helper()
	if t != c.owner {
		t.Cleanup(func() { c.StartController(t) })
	}
	must(t, "stop the controller", c.nodes.stopController())
}

// StartController undoes StopController and waits for an active controller.
func (c *Cluster) StartController(t testing.TB) {
	t.Helper()
	must(t, "start the controller", c.nodes.startController())
	c.Controller(t)
}

var errNoController = errors.New("there is no controller")

func (c *Cluster) controller() (int32, error) {
	asked := c.Running()[0]
	if !c.ZooKeeper() {
		return c.quorumLeader(asked) // in KRaft, Metadata names a random broker
	}
	metadata, err := c.metadata(asked)
	if err != nil {
		return 0, err
	}
	if metadata.ControllerID < 0 {
		return 0, errNoController
	}
	return metadata.ControllerID, nil
}

func (c *Cluster) quorumLeader(asked int32) (int32, error) {
	response, err := c.Request(asked, &kmsg.DescribeQuorumRequest{Topics: []kmsg.DescribeQuorumRequestTopic{{
		Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}},
	}}})
	if err != nil {
		return 0, err
	}
	quorum := response.(*kmsg.DescribeQuorumResponse)
	if len(quorum.Topics) == 0 || len(quorum.Topics[0].Partitions) == 0 {
		return 0, errors.Join(errNoController, kerr.ErrorForCode(quorum.ErrorCode))
	}
	log := quorum.Topics[0].Partitions[0]
	if log.ErrorCode != 0 || log.LeaderID < 0 {
		return 0, errors.Join(errNoController, kerr.ErrorForCode(log.ErrorCode))
	}
	return log.LeaderID, nil
}
