package clustertest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Placed is where a broker keeps a partition.
type Placed struct {
	Dir    string // "" if it has no log of it
	Future string // the directory that it is being moved to, or ""
	Copied int64  // the size of that second copy
}

// LogDirs returns the paths of a broker's log directories, in the order of Options.DirSizes.
func (c *Cluster) LogDirs(id int32) []string { return c.nodes.logDirs(id) }

// RequireDirSizes skips the test unless the directories have the sizes of Options.DirSizes.
func (c *Cluster) RequireDirSizes(t testing.TB) {
	t.Helper()
	if k, ok := c.nodes.(*kafka); ok && k.mountErr != nil {
		t.Skipf("the capacity cases need a tmpfs for each log directory: %v", k.mountErr)
	}
}

// Placed asks a broker where it keeps a partition.
func (c *Cluster) Placed(t testing.TB, id int32, topic string, partition int32) (placed Placed) {
	t.Helper()
	for _, dir := range c.describeDirs(t, id) {
		for _, listed := range dir.Topics {
			for _, log := range listed.Partitions {
				switch {
				case listed.Topic != topic || log.Partition != partition:
				case log.IsFuture:
					placed.Future, placed.Copied = dir.Dir, log.Size
				default:
					placed.Dir = dir.Dir
				}
			}
		}
	}
	return placed
}

// WaitPlaced waits until a broker keeps a partition in this directory, and moves it nowhere.
func (c *Cluster) WaitPlaced(t testing.TB, id int32, topic string, partition int32, path string) {
	t.Helper()
	Eventually(t, fmt.Sprintf("broker %d to keep %s-%d in %q", id, topic, partition, path), func() error {
		if placed := c.Placed(t, id, topic, partition); placed != (Placed{Dir: path}) {
			return fmt.Errorf("it is %+v", placed)
		}
		return nil
	})
}

// MoveToDir sends AlterReplicaLogDirs for one partition, and returns its error code.
func (c *Cluster) MoveToDir(t testing.TB, id int32, topic string, partition int32, path string) int16 {
	t.Helper()
	response, err := c.Request(id, &kmsg.AlterReplicaLogDirsRequest{Dirs: []kmsg.AlterReplicaLogDirsRequestDir{{
		Dir: path, Topics: []kmsg.AlterReplicaLogDirsRequestDirTopic{{Topic: topic, Partitions: []int32{partition}}},
	}}})
	must(t, "alter replica log dirs", err)
	return response.(*kmsg.AlterReplicaLogDirsResponse).Topics[0].Partitions[0].ErrorCode
}

func (c *Cluster) describeDirs(t testing.TB, id int32) []kmsg.DescribeLogDirsResponseDir {
	t.Helper()
	response, err := c.Request(id, kmsg.NewPtrDescribeLogDirsRequest())
	must(t, "describe log dirs", err)
	return response.(*kmsg.DescribeLogDirsResponse).Dirs
}

// FailLogDir breaks the log directory in which a broker keeps a partition, for good. It returns the path once the
// broker reports it as failed. It needs a cluster from New with two or more log directories, since a broker exits
// when its last one fails.
func (c *Cluster) FailLogDir(t testing.TB, id int32, topic string, partition int32) string {
	t.Helper()
	var path string
	Eventually(t, fmt.Sprintf("broker %d to hold %s-%d", id, topic, partition), func() error {
		if path = c.Placed(t, id, topic, partition).Dir; path == "" {
			return errors.New("it has no such log")
		}
		return nil
	})
	must(t, "break "+path, c.nodes.failDir(id, path))
	Eventually(t, "the broker to miss "+path, func() error {
		if !slices.ContainsFunc(c.describeDirs(t, id), func(dir kmsg.DescribeLogDirsResponseDir) bool {
			return dir.Dir == path && dir.ErrorCode == kerr.KafkaStorageError.Code
		}) {
			return errors.New("it reports no failure")
		}
		return nil
	})
	return path
}

func (e embedded) logDirs(int32) []string              { return e.paths }
func (e embedded) failDir(id int32, path string) error { return e.cluster.FailDir(id, path) }

// failDir replaces the directory with a file.
func (k *kafka) failDir(_ int32, path string) error {
	return errors.Join(os.Rename(path, path+".failed"), os.WriteFile(path, nil, 0o600))
}

// mountDisks gives each log directory a file system of its own size. Where that is not allowed, they share the one
// that holds the cluster.
func (k *kafka) mountDisks() error {
	for _, id := range k.brokers {
		for i, size := range k.options.DirSizes {
			disk := k.disk(id, i)
			if err := os.Mkdir(disk, 0o700); err != nil {
				return err
			}
			if k.mountErr != nil {
				continue
			}
			if output, err := exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprint("size=", size), "tmpfs", disk).CombinedOutput(); err != nil {
				k.mountErr = fmt.Errorf("mount: %w: %s", err, output)
			} else {
				k.mounts = append(k.mounts, disk)
			}
		}
	}
	return nil
}

func (k *kafka) disk(id int32, index int) string { return k.path(id, fmt.Sprint("disk", index)) }

func (k *kafka) unmountDisks() {
	for _, disk := range k.mounts {
		_ = exec.Command("umount", "--lazy", disk).Run() // the test is over, and has nobody to tell
	}
}
