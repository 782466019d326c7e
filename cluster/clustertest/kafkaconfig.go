package clustertest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/magiconair/properties"
)

const (
	mainListener = "PLAINTEXT"
	elrFeature   = "eligible.leader.replicas.version"
)

type endpoint struct {
	node     int32
	listener string
}

func (k *kafka) listeners() []Listener {
	return append([]Listener{{mainListener, "PLAINTEXT"}}, k.options.Listeners...)
}

// choosePorts stays below the ephemeral range, where any outgoing connection
// could take the port of a stopped broker.
func (k *kafka) choosePorts() error {
	const lowest, span, tries = 12000, 20000, 100
	k.addrs = map[endpoint]string{}
	for _, id := range slices.Concat(k.brokers, k.controllers) {
		for _, listener := range append(k.listeners(), Listener{Name: controllerListener}) {
			var held net.Listener
			var err error
			for try := 0; held == nil; try++ {
				if try == tries {
					return fmt.Errorf("find a free port: %w", err)
				}
				held, err = net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", lowest+rand.IntN(span)))
			}
			defer held.Close()
			k.addrs[endpoint{id, listener.Name}] = held.Addr().String()
		}
	}
	return nil
}

func (k *kafka) prepareNodes() error {
	// The leading letter keeps the id from looking like a flag.
	clusterID := base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "test%012x", rand.Uint64()>>16))
	for _, id := range slices.Concat(k.brokers, k.controllers) {
		if err := writeProperties(k.path(id, "properties"), k.settings(id)); err != nil {
			return err
		}
		if k.release.zooKeeper {
			continue
		}
		if err := k.format(id, clusterID); err != nil {
			return fmt.Errorf("format node %d: %w", id, err)
		}
	}
	return nil
}

// format prepares a KRaft node's disk. A broker needs only its identity, and
// writing that here saves starting a JVM for each.
func (k *kafka) format(id int32, clusterID string) error {
	if id >= firstController || k.votes(id) {
		command := k.release.java("kafka.tools.StorageTool", "format", "--cluster-id", clusterID, "--config", k.path(id, "properties"))
		if k.options.NoELR && !k.release.before("4.1") {
			command = append(command, "--feature", elrFeature+"=0")
		}
		if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
		return nil
	}
	identity := map[string]string{"version": "1", "cluster.id": clusterID, "node.id": fmt.Sprint(id)}
	for _, dir := range append(k.logDirs(id), k.path(id, "metadata")) {
		if err := errors.Join(os.Mkdir(dir, 0o700), writeProperties(filepath.Join(dir, "meta.properties"), identity)); err != nil {
			return err
		}
	}
	return nil
}

func (k *kafka) logDirs(id int32) []string {
	if len(k.options.DirSizes) > 0 && id < firstController {
		dirs := make([]string, len(k.options.DirSizes))
		for i := range dirs {
			dirs[i] = filepath.Join(k.disk(id, i), "data") // a mount point could not be replaced with a file
		}
		return dirs
	}
	dirs := []string{k.path(id, "data")}
	for i := 1; i < k.options.LogDirs && id < firstController; i++ {
		dirs = append(dirs, k.path(id, fmt.Sprint("data", i)))
	}
	return dirs
}

func (k *kafka) settings(id int32) map[string]string {
	if k.release.zooKeeper && id == firstController {
		host, port, _ := net.SplitHostPort(k.addr(id))
		return map[string]string{
			"dataDir": k.path(id, "data"), "clientPortAddress": host, "clientPort": port,
			"admin.enableServer": "false", "forceSync": "no",
		}
	}
	settings := map[string]string{
		"log.dirs":                       strings.Join(k.logDirs(id), ","),
		"listener.security.protocol.map": k.protocolMap(),
		"replica.fetch.backoff.ms":       "200",
		"log.initial.task.delay.ms":      "1000",
		// A broker finds that a directory has failed when it next writes a checkpoint there.
		"replica.high.watermark.checkpoint.interval.ms": "1000",
		"log.cleaner.dedupe.buffer.size":                "2097152",
		"log.cleaner.backoff.ms":                        "2000",
		"log.index.size.max.bytes":                      "65536",
		"num.network.threads":                           "2",
		"num.io.threads":                                "4",
	}
	maps.Copy(settings, k.membershipSettings(id))
	maps.Copy(settings, k.options.Settings)
	if id >= firstController {
		settings["listeners"] = "CONTROLLER://" + k.addr(id)
		return settings
	}
	var urls []string
	for _, listener := range k.listeners() {
		urls = append(urls, listener.Name+"://"+k.addrs[endpoint{id, listener.Name}])
	}
	settings["listeners"] = strings.Join(urls, ",")
	settings["broker.rack"] = k.options.rack(id)
	if !k.release.zooKeeper { // a broker exits with the directory that holds its metadata log
		settings["metadata.log.dir"] = k.path(id, "metadata")
	}
	k.combine(id, settings)
	maps.Copy(settings, k.options.BrokerSettings)
	maps.Copy(settings, k.options.NodeSettings[id])
	return settings
}

// membershipSettings shortens sessions so that a crash is noticed soon, but
// not so far that a busy machine looks like one.
func (k *kafka) membershipSettings(id int32) map[string]string {
	const sessionMillis = "6000"
	if k.release.zooKeeper {
		return map[string]string{
			"broker.id":                       fmt.Sprint(id),
			"zookeeper.connect":               k.addr(firstController),
			"zookeeper.session.timeout.ms":    sessionMillis,
			"zookeeper.connection.timeout.ms": fmt.Sprint(patience.Milliseconds()),
		}
	}
	var voters []string
	for _, voter := range k.controllers {
		voters = append(voters, fmt.Sprintf("%d@%s", voter, k.addr(voter)))
	}
	role := "broker"
	if id >= firstController {
		role = "controller"
	}
	return map[string]string{
		"node.id":                                fmt.Sprint(id),
		"process.roles":                          role,
		"controller.quorum.voters":               strings.Join(voters, ","),
		"controller.listener.names":              "CONTROLLER",
		"broker.heartbeat.interval.ms":           "500",
		"broker.session.timeout.ms":              sessionMillis,
		"initial.broker.registration.timeout.ms": fmt.Sprint(patience.Milliseconds()),
	}
}

func (k *kafka) protocolMap() string {
	pairs := []string{"CONTROLLER:PLAINTEXT"}
	for _, listener := range k.listeners() {
		pairs = append(pairs, listener.Name+":"+listener.Protocol)
	}
	return strings.Join(pairs, ",")
}

func writeProperties(path string, settings map[string]string) error {
	list := properties.LoadMap(settings)
	list.Sort()
	var text strings.Builder
	if _, err := list.Write(&text, properties.ISO_8859_1); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text.String()), 0o600)
}
