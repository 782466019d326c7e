package clustertest

import (
	"errors"
	"fmt"
	"maps"
	"strconv"

	"ballast/broker"
)

// embedded is the cluster of package broker, in this process.
type embedded struct {
	cluster *broker.Cluster
	paths   []string // of each broker's log directories
}

func startEmbedded(options Options) (backend, error) {
	if len(options.Listeners) > 0 || len(options.BrokerSettings) > 0 {
		return nil, errors.New("listeners and broker settings need Apache Kafka: call RequireReal first")
	}
	// Nothing can delay a heartbeat inside one process, so a crash may be noticed at once.
	settings := map[string]string{"broker.session.timeout.ms": "500"}
	maps.Copy(settings, options.Settings)
	if options.NoELR {
		settings[elrFeature] = "0"
	}
	nodes := broker.Nodes(options.Brokers, options.Racks...)
	for i := range nodes {
		for name, value := range options.NodeSettings[nodes[i].ID] {
			var err error
			if nodes[i].MinISR, err = strconv.Atoi(value); err != nil || name != "min.insync.replicas" {
				return nil, fmt.Errorf("%s=%s on one broker needs Apache Kafka: call RequireReal first", name, value)
			}
		}
	}
	config, paths := broker.Config{Nodes: nodes, Settings: settings, Disk: 1 << 30, Dirs: map[int32][]broker.Dir{}}, []string{"/memory"}
	for i := 1; i < options.LogDirs; i++ {
		paths = append(paths, fmt.Sprint("/memory", i))
	}
	for _, node := range nodes {
		for i, path := range paths {
			dir := broker.Dir{Path: path, Size: config.Disk}
			if len(options.DirSizes) > 0 {
				dir.Size = options.DirSizes[i]
			}
			config.Dirs[node.ID] = append(config.Dirs[node.ID], dir)
		}
	}
	cluster, err := broker.Start(config)
	return embedded{cluster, paths}, err
}

func (e embedded) addr(id int32) string  { return e.cluster.Addr(id) }
func (e embedded) start(id int32) error  { return e.cluster.Start(id) }
func (e embedded) stop(id int32) error   { return e.cluster.Stop(id) }
func (e embedded) kill(id int32) error   { return e.cluster.Crash(id) }
func (e embedded) stopController() error { return e.cluster.StopController() }
func (e embedded) close()                { e.cluster.Close() }

func (e embedded) startController() error {
	if _, active := e.cluster.Controller(); active {
		return nil
	}
	return e.moveController(-1)
}

func (e embedded) moveController(current int32) error {
	for _, node := range e.cluster.Nodes() {
		if node.ID != current && e.cluster.MoveController(node.ID) == nil {
			return nil
		}
	}
	return errors.New("no other broker is running")
}
