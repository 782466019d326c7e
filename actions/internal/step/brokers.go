package step

import "ballast/cluster"

// Cordon keeps new replicas off brokers.
type Cordon struct {
	quick
	Brokers []cluster.BrokerID
}

func (s Cordon) Describe() []string {
	return line("Cordon", Brokers(s.Brokers), "against new replicas")
}
func (s Cordon) accept(v Visitor) { v.Cordon(s) }

// Uncordon lets brokers take replicas again.
type Uncordon struct {
	quick
	Brokers []cluster.BrokerID
}

func (s Uncordon) Describe() []string { return line("Lift the cordon from", Brokers(s.Brokers)) }
func (s Uncordon) accept(v Visitor)   { v.Uncordon(s) }

// ProveEmpty scans brokers, and drains them again, until they are proven to hold nothing.
type ProveEmpty struct{ Brokers []cluster.BrokerID }

func (s ProveEmpty) Describe() []string { return line("Prove", Brokers(s.Brokers), "empty") }
func (ProveEmpty) Needs() Needs         { return Needs{Exclusive: true, OutlastsOutage: true, Replans: true} }
func (s ProveEmpty) accept(v Visitor)   { v.ProveEmpty(s) }

// Unregister has the controller forget each broker, once that has stopped.
type Unregister struct {
	quick
	Brokers []cluster.BrokerID
}

func (s Unregister) Describe() []string {
	return line("Unregister", Brokers(s.Brokers)+", once stopped")
}
func (s Unregister) accept(v Visitor) { v.Unregister(s) }
