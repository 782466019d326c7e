// Package settings defines the broker and topic configs: their names, valid values, and the order
// in which one level inherits from the next.
package settings

import (
	"math"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Broker configs.
const (
	AutoCreateTopics       = "auto.create.topics.enable"
	AutoLeaderRebalance    = "auto.leader.rebalance.enable"
	BrokerRack             = "broker.rack"
	CordonedLogDirs        = "cordoned.log.dirs"
	DefaultFactor          = "default.replication.factor"
	DirRate                = "replica.alter.log.dirs.io.max.bytes.per.second"
	ELRVersion             = "eligible.leader.replicas.version"
	FetchMaxBytes          = "replica.fetch.max.bytes"
	FetchWait              = "replica.fetch.wait.max.ms"
	FollowerRate           = "follower.replication.throttled.rate"
	GroupInitialDelay      = "group.initial.rebalance.delay.ms"
	GroupMaxSession        = "group.max.session.timeout.ms"
	GroupMinSession        = "group.min.session.timeout.ms"
	LagMessages            = "replica.lag.max.messages"
	LagTime                = "replica.lag.time.max.ms"
	LeaderCheckSeconds     = "leader.imbalance.check.interval.seconds"
	LeaderRate             = "leader.replication.throttled.rate"
	LogDirs                = "log.dirs"
	LogRetentionTime       = "log.retention.ms"
	NodeID                 = "node.id"
	NumPartitions          = "num.partitions"
	OffsetsFactor          = "offsets.topic.replication.factor"
	OffsetsPartitions      = "offsets.topic.num.partitions"
	ReplicaSelector        = "replica.selector.class"
	RetentionCheckInterval = "log.retention.check.interval.ms"
	SessionTimeout         = "broker.session.timeout.ms"
)

// Topic configs. MinISR and Unclean have the same name on brokers.
const (
	CleanupPolicy    = "cleanup.policy"
	FollowerReplicas = "follower.replication.throttled.replicas"
	LeaderReplicas   = "leader.replication.throttled.replicas"
	MaxMessageBytes  = "max.message.bytes"
	MinISR           = "min.insync.replicas"
	RetentionBytes   = "retention.bytes"
	RetentionTime    = "retention.ms"
	Unclean          = "unclean.leader.election.enable"
)

// LogDir is the path of a broker's log directory, unless it is given others.
const LogDir = "/memory"

const (
	rackAware = "org.apache.kafka.common.replica.RackAwareReplicaSelector"
	forever   = "9223372036854775807"
	week      = "604800000"
)

// reach says where a broker config can be set.
type reach uint8

const (
	atStart reach = 1 << iota
	clusterWide
	perBroker

	anywhere = atStart | clusterWide | perBroker
)

// Key describes one config.
type Key struct {
	Type     kmsg.ConfigType
	fallback string
	check    func(string) error
	reach    reach  // of a broker config
	inherits string // of a topic config: the broker config behind it, which supplies all the rest
}

// ReadOnly reports whether a broker config is fixed while the cluster runs.
func (k Key) ReadOnly() bool { return k.reach&(clusterWide|perBroker) == 0 }

func (k Key) set(r reach) Key {
	k.reach = r
	return k
}

func integer(fallback string, least int64) Key {
	return Key{Type: kmsg.ConfigTypeInt, fallback: fallback, check: between(least, math.MaxInt32)}
}

func count(fallback string, most int64) Key {
	return Key{Type: kmsg.ConfigTypeInt, fallback: fallback, check: between(1, most)}
}

func long(fallback string, least int64) Key {
	return Key{Type: kmsg.ConfigTypeLong, fallback: fallback, check: between(least, math.MaxInt64)}
}

func boolean(fallback string) Key {
	return Key{Type: kmsg.ConfigTypeBoolean, fallback: fallback, check: checkBool}
}

func choice(fallback string, others ...string) Key {
	return Key{Type: kmsg.ConfigTypeString, fallback: fallback, check: oneOf(append(others, fallback)...)}
}

func list(fallback string, check func(string) error) Key {
	return Key{Type: kmsg.ConfigTypeList, fallback: fallback, check: check}
}

var brokerKeys = map[string]Key{
	AutoCreateTopics:       boolean("true").set(atStart),
	AutoLeaderRebalance:    boolean("false").set(atStart),
	BrokerRack:             {Type: kmsg.ConfigTypeString},
	CordonedLogDirs:        list("", func(string) error { return nil }).set(perBroker), // each broker checks the paths
	DefaultFactor:          count("3", math.MaxInt16).set(atStart),
	DirRate:                long(forever, 0).set(clusterWide | perBroker),
	ELRVersion:             {Type: kmsg.ConfigTypeInt, fallback: "1", check: between(0, 1), reach: atStart},
	FetchMaxBytes:          integer("1048576", 1).set(atStart),
	FetchWait:              integer("500", 1).set(atStart),
	FollowerRate:           long(forever, 0).set(clusterWide | perBroker),
	GroupInitialDelay:      integer("0", 0).set(atStart),
	GroupMaxSession:        integer("1800000", 1).set(atStart),
	GroupMinSession:        integer("6000", 1).set(atStart),
	LagMessages:            integer("4000", 0).set(atStart),
	LagTime:                integer("10000", 2).set(atStart),
	LeaderCheckSeconds:     integer("300", 1).set(atStart),
	LeaderRate:             long(forever, 0).set(clusterWide | perBroker),
	LogRetentionTime:       long(week, -1).set(anywhere),
	MinISR:                 integer("2", 1).set(anywhere),
	NodeID:                 {Type: kmsg.ConfigTypeInt},
	NumPartitions:          count("1", 10_000).set(atStart),
	OffsetsFactor:          count("3", math.MaxInt16).set(atStart),
	OffsetsPartitions:      count("6", 10_000).set(atStart),
	ReplicaSelector:        choice(rackAware, "").set(atStart),
	RetentionCheckInterval: integer("1000", 1).set(atStart),
	SessionTimeout:         integer("9000", 1).set(atStart),
	Unclean:                boolean("false").set(anywhere),
	"log.cleanup.policy":   list("delete", eachOneOf("compact", "delete")).set(anywhere),
	LogDirs:                list(LogDir, nil),
	"log.retention.bytes":  long("-1", math.MinInt64).set(anywhere),
	"message.max.bytes":    integer("1048588", 0).set(anywhere),
}

var topicKeys = map[string]Key{
	CleanupPolicy:    inherited("log.cleanup.policy"),
	FollowerReplicas: list("", checkReplicaList),
	LeaderReplicas:   list("", checkReplicaList),
	MaxMessageBytes:  inherited("message.max.bytes"),
	MinISR:           inherited(MinISR),
	RetentionBytes:   inherited("log.retention.bytes"),
	RetentionTime:    inherited(LogRetentionTime),
	Unclean:          inherited(Unclean),

	// Applications set these, so they are checked and kept, but a log in memory has no use for them.
	"compression.type":                choice("producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"),
	"delete.retention.ms":             long("86400000", 0),
	"file.delete.delay.ms":            long("60000", 0),
	"flush.messages":                  long(forever, 1),
	"flush.ms":                        long(forever, 0),
	"index.interval.bytes":            integer("4096", 0),
	"local.retention.bytes":           long("-2", -2),
	"local.retention.ms":              long("-2", -2),
	"max.compaction.lag.ms":           long(forever, 1),
	"message.timestamp.after.max.ms":  long("3600000", 0),
	"message.timestamp.before.max.ms": long(forever, 0),
	"message.timestamp.type":          choice("CreateTime"),
	"min.cleanable.dirty.ratio":       {Type: kmsg.ConfigTypeDouble, fallback: "0.5", check: checkRatio},
	"min.compaction.lag.ms":           long("0", 0),
	"preallocate":                     boolean("false"),
	"remote.storage.enable":           choice("false"),
	"segment.bytes":                   integer("1073741824", 1<<20),
	"segment.index.bytes":             integer("10485760", 4),
	"segment.jitter.ms":               long("0", 0),
	"segment.ms":                      long(week, 1),
}

func inherited(brokerKey string) Key {
	key := brokerKeys[brokerKey]
	key.inherits = brokerKey
	return key
}
