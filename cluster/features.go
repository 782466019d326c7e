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
	// AdminAPI is Redpanda's own API, through which it drains, transfers leadership and reports health.
	AdminAPI Feature = "admin-api"
)

// Lacks holds the reason for each feature that a cluster does not have.
type Lacks map[Feature]string

// Can reports whether the cluster has a feature. If not, Lacks says why.
func (s *Snapshot) Can(f Feature) bool {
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
