package cluster

// The settings that ballast reads and writes.
const (
	MinISRKey            = "min.insync.replicas"
	UncleanElectionKey   = "unclean.leader.election.enable"
	LeaderRateKey        = "leader.replication.throttled.rate"
	FollowerRateKey      = "follower.replication.throttled.rate"
	LeaderThrottledKey   = "leader.replication.throttled.replicas"
	FollowerThrottledKey = "follower.replication.throttled.replicas"
	DirRateKey           = "replica.alter.log.dirs.io.max.bytes.per.second"
	CordonKey            = "cordoned.log.dirs"
	ConstraintKey        = "confluent.placement.constraints"

	// Redpanda changes RF through a topic setting, and throttles through one setting of the whole cluster.
	ReplicationFactorKey = "replication.factor"
	RecoveryRateKey      = "raft_learner_recovery_rate"
)

// Source is where a setting's value comes from. The zero value is unknown.
type Source string

// Sources, from the most to the least specific.
const (
	FromTopic   Source = "topic"
	FromBroker  Source = "broker"
	FromCluster Source = "cluster"
	FromFile    Source = "static"
	FromDefault Source = "default"
)

// Setting is a value in force. A sensitive one has no value.
type Setting struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Source Source `json:"source"`
}

// Resource is what a setting belongs to: a topic if one is named, else a broker, or for NoBroker the cluster.
type Resource struct {
	Topic  string   `json:"topic,omitempty"`
	Broker BrokerID `json:"broker"`
}

// TopicResource is a topic's settings.
func TopicResource(name string) Resource { return Resource{Topic: name, Broker: NoBroker} }

// BrokerResource is one broker's dynamic settings.
func BrokerResource(id BrokerID) Resource { return Resource{Broker: id} }

// ClusterResource is the defaults of the whole cluster.
func ClusterResource() Resource { return Resource{Broker: NoBroker} }

func (r Resource) String() string {
	switch {
	case r.Topic != "":
		return "topic " + r.Topic
	case r.Broker != NoBroker:
		return "broker " + r.Broker.String()
	}
	return "the cluster"
}

// OwnSource is the source of a value that is set on this very resource, and not inherited.
func (r Resource) OwnSource() Source {
	switch {
	case r.Topic != "":
		return FromTopic
	case r.Broker != NoBroker:
		return FromBroker
	}
	return FromCluster
}

// Described is one resource's settings, or why they could not be read.
type Described struct {
	Resource Resource
	Settings []Setting
	Err      error
}

// Override is the value set on the resource itself; unknown if it inherits this setting.
func (d Described) Override(name string) Maybe[string] {
	for _, s := range d.Settings {
		if s.Name == name && s.Source == d.Resource.OwnSource() {
			return Known(s.Value)
		}
	}
	return Maybe[string]{}
}

// Edit is a way to change a setting.
type Edit string

// Append and Subtract work on comma-separated lists.
const (
	Set      Edit = "set"
	Delete   Edit = "delete"
	Append   Edit = "append"
	Subtract Edit = "subtract"
)

// SettingChange is one edit of one setting.
type SettingChange struct {
	Resource Resource `json:"resource"`
	Name     string   `json:"name"`
	Edit     Edit     `json:"edit"`
	Value    string   `json:"value,omitempty"`
}

// ResourceErrors holds the resources for which a request failed. The others were changed.
type ResourceErrors map[Resource]error
