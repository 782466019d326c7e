package cluster

// Feature is something that not every cluster can do.
type Feature string

// The features that ballast asks about before it plans.
const (
	Reassigning   Feature = "reassign"
	Electing      Feature = "elect"
	Throttling    Feature = "throttle"
	Cordoning     Feature = "cordon"
	Unregistering Feature = "unregister"
	EligibleList  Feature = "elr"
	MinISRSetting Feature = "min-isr"
	// ChoosingDirs: a broker can be told in which of its log directories to keep a replica.
	ChoosingDirs Feature = "choose-dirs"
	// AdminAPI is Redpanda's own API, through which it drains, transfers leadership and reports health.
	AdminAPI Feature = "admin-api"
)

// The features that follow from how a server is built, whatever its release.
const (
	// ISRReplication: a write needs min ISR replicas in sync. Without it, a write needs a majority of the replicas.
	ISRReplication Feature = "isr-replication"
	// PreferredLeaders: the order of a partition's replicas decides who should lead it.
	PreferredLeaders Feature = "preferred-leaders"
	// ReassigningRF: a reassignment may change the number of replicas.
	ReassigningRF Feature = "reassign-rf"
	// BrokerSettings: each broker has settings of its own, among them its throttle rates.
	BrokerSettings Feature = "broker-settings"
	// ReplicaOffsets: each replica tells its log end through the Kafka protocol.
	ReplicaOffsets Feature = "replica-offsets"

	// ServerPlacement: the server itself plans and carries out drains, changes of RF and balancing.
	ServerPlacement Feature = "server-placement"
	// MaintenanceMode: the server can keep leadership off a broker.
	MaintenanceMode Feature = "maintenance-mode"
	// RecoveryRate: one setting of the whole cluster throttles every copy.
	RecoveryRate Feature = "recovery-rate"
	// BrokerQuorum: every broker votes for the controller.
	BrokerQuorum Feature = "broker-quorum"
)

// The features that follow from a release's Rules.
const (
	// CappedMinISR: the min ISR in force is at most the number of replicas.
	CappedMinISR Feature = "capped-min-isr"
	// FinishingPastLaggards: a move that keeps the RF ends even if a replica that it keeps is out of sync.
	FinishingPastLaggards Feature = "finish-past-laggards"
	// ControllerQuorum: the controller is elected by voters, and not through ZooKeeper.
	ControllerQuorum Feature = "controller-quorum"
	// DefaultThrottle: a throttle rate that is set as the cluster's default is obeyed.
	DefaultThrottle Feature = "default-throttle"
)

// Lacks holds the reason for each feature that a cluster does not have.
type Lacks map[Feature]string

// Can reports whether the cluster has a feature. It is the one way to ask: Flavor, Rules and Lacks are only what a
// back end or a file tells it. For a feature that a cluster of this kind could have, Lacks says why it has not.
func (s *Snapshot) Can(f Feature) bool {
	switch f {
	case ISRReplication, PreferredLeaders, ReassigningRF, BrokerSettings, ReplicaOffsets:
		return s.Flavor == Kafka
	case ServerPlacement, MaintenanceMode, RecoveryRate, BrokerQuorum:
		return s.Flavor == Redpanda
	case CappedMinISR:
		return !s.Rules.UncappedMinISR
	case FinishingPastLaggards:
		return !s.Rules.KeptMustSync
	case ControllerQuorum:
		return !s.Rules.ZooKeeper
	case DefaultThrottle:
		return !s.Rules.IgnoresDefaultRate
	}
	_, lacking := s.Lacks[f]
	return !lacking
}

// Rules are the ways in which Kafka releases differ. The zero value is Kafka 4.3 or later.
type Rules struct {
	// UncappedMinISR: through 3.6, an RF below min.insync.replicas fails every acks=all write.
	UncappedMinISR bool `json:"uncapped_min_isr,omitempty"`
	// KeptMustSync: a move ends only when every target replica is in sync, so a kept dead one blocks it.
	KeptMustSync bool `json:"kept_must_sync,omitempty"`
	// ZooKeeper: there is no quorum to see and nothing to unregister, and concurrent list edits lose entries.
	ZooKeeper bool `json:"zookeeper,omitempty"`
	// IgnoresDefaultRate: before 3.9, a throttle rate that is set as the cluster's default is stored and not obeyed.
	IgnoresDefaultRate bool `json:"ignores_default_rate,omitzero"`
}

// Gap is a part of a snapshot that was asked for and could not be read.
type Gap struct {
	Detail Detail
	Broker BrokerID // NoBroker unless only this broker's share is missing
	Denied bool     // Reason then names the missing permission
	Reason string   // a sentence for the operator
}

// Gap returns the first gap in any of these details, or nil.
func (s *Snapshot) Gap(d Detail) *Gap {
	for i := range s.Gaps {
		if s.Gaps[i].Detail&d != 0 {
			return &s.Gaps[i]
		}
	}
	return nil
}
