package clustertest

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// apache returns the back end for a fault that the embedded cluster does not have.
func (c *Cluster) apache(t testing.TB) *kafka {
	t.Helper()
	k, ok := c.nodes.(*kafka)
	if !ok {
		t.Fatal("this needs Apache Kafka: call RequireReal first")
	}
	return k
}

// KillVoter crashes one of the KRaft controllers that is not the active one, and returns its id. It does not wait.
// StartController brings it back. It needs Apache Kafka and Options.Controllers of 3.
func (c *Cluster) KillVoter(t testing.TB) int32 {
	t.Helper()
	k, active := c.apache(t), c.Controller(t)
	if len(k.controllers) < 3 {
		t.Fatal("a voter can be spared only with Options.Controllers of 3")
	}
	id := k.controllers[slices.IndexFunc(k.controllers, func(id int32) bool { return id != active })]
	if t != c.owner {
		t.Cleanup(func() { c.StartController(t) })
	}
	must(t, fmt.Sprintf("kill controller %d", id), k.kill(id))
	return id
}

// FailLogDir breaks the log directory in which a broker keeps a partition, for good. It returns the path once the
// broker reports it as failed. It needs Apache Kafka and a cluster from New with Options.LogDirs of 2 or more, since
// a broker exits when its last directory fails.
func (c *Cluster) FailLogDir(t testing.TB, id int32, topic string, partition int32) string {
	t.Helper()
	var path string
	Eventually(t, fmt.Sprintf("broker %d to hold %s-%d", id, topic, partition), func() (err error) {
		for _, path = range c.apache(t).logDirs(id) {
			if _, err = os.Stat(fmt.Sprintf("%s/%s-%d", path, topic, partition)); err == nil {
				break
			}
		}
		return err
	})
	must(t, "replace the directory with a file", errors.Join(os.Rename(path, path+".failed"), os.WriteFile(path, nil, 0o600)))
	Eventually(t, "the broker to miss "+path, func() error {
		response, err := c.Request(id, kmsg.NewPtrDescribeLogDirsRequest())
		if err != nil {
			return err
		}
		for _, dir := range response.(*kmsg.DescribeLogDirsResponse).Dirs {
			if dir.Dir == path && dir.ErrorCode == kerr.KafkaStorageError.Code {
				return nil
			}
		}
		return errors.New("it reports no failure")
	})
	return path
}
