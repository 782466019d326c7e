package clustertest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// firstController is the id of the first KRaft controller, or of ZooKeeper.
const firstController = 100

// kafka is Apache Kafka on loopback, one JVM to a node.
type kafka struct {
	release     release
	options     Options
	dir         string
	brokers     []int32
	controllers []int32
	addrs       map[endpoint]string
	mounts      []string
	mountErr    error // why the log directories have no file systems of their own

	mu   sync.Mutex
	jvms map[int32]*jvm
}

func startKafka(options Options) (backend, error) {
	picked, err := pickedRelease()
	if err != nil {
		return nil, err
	}
	if picked.zooKeeper {
		options.Controllers = 1
	}
	dir, err := os.MkdirTemp("", "ballast-kafka-")
	if err != nil {
		return nil, err
	}
	k := &kafka{
		release: picked, options: options, dir: dir, jvms: map[int32]*jvm{},
		brokers: sequence(1, options.Brokers), controllers: sequence(firstController, options.Controllers),
	}
	if k.votes(1) {
		k.controllers = nil
	}
	for _, step := range []func() error{k.choosePorts, k.mountDisks, k.prepareNodes, k.startAll} {
		if err := step(); err != nil {
			k.close()
			return nil, err
		}
	}
	return k, nil
}

// startAll starts the controllers first: a broker that finds none backs off,
// and one that cannot reach ZooKeeper exits.
func (k *kafka) startAll() error {
	if err := k.startController(); err != nil {
		return err
	}
	return k.startNodes(k.brokers...)
}

func (k *kafka) startNodes(ids ...int32) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, id := range ids {
		if j := k.jvms[id]; j != nil && j.running() {
			continue
		}
		class := "kafka.Kafka"
		if k.release.zooKeeper && id == firstController {
			class = "org.apache.zookeeper.server.ZooKeeperServerMain"
		}
		j, err := startJVM(k.release.java(class, k.path(id, "properties")), k.path(id, "log"))
		if err != nil {
			return err
		}
		k.jvms[id] = j
	}
	for _, id := range ids {
		if err := k.jvms[id].waitListening(k.addr(id)); err != nil {
			return fmt.Errorf("node %d: %w", id, err)
		}
	}
	return nil
}

func (k *kafka) endNodes(signal os.Signal, ids ...int32) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	var failures []error
	for _, id := range ids {
		if j := k.jvms[id]; j != nil {
			failures = append(failures, j.end(signal))
		}
	}
	return errors.Join(failures...)
}

func (k *kafka) path(id int32, kind string) string {
	return filepath.Join(k.dir, fmt.Sprintf("%d.%s", id, kind))
}

func (k *kafka) addr(id int32) string   { return k.addrs[endpoint{id, mainListener}] }
func (k *kafka) start(id int32) error   { return k.startNodes(id) }
func (k *kafka) stop(id int32) error    { return k.endNodes(syscall.SIGTERM, id) }
func (k *kafka) kill(id int32) error    { return k.endNodes(os.Kill, id) }
func (k *kafka) startController() error { return k.startNodes(k.controllers...) }
func (k *kafka) stopController() error  { return k.endNodes(os.Kill, k.controllers...) }

// moveController relies on a clean shutdown handing the role over at once.
func (k *kafka) moveController(current int32) error {
	if !k.release.zooKeeper && len(k.controllers) < 3 {
		return errors.New("a KRaft controller can move only with Options.Controllers of 3")
	}
	if err := k.stop(current); err != nil {
		return err
	}
	return k.start(current)
}

func (k *kafka) close() {
	_ = k.endNodes(os.Kill, slices.Concat(k.brokers, k.controllers)...) // cannot be ignored by a process
	k.unmountDisks()
	os.RemoveAll(k.dir)
}
