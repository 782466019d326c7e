package step

import "ballast/cluster"

// serverPaced is embedded by the steps whose moves the server makes by itself.
type serverPaced struct{}

func (serverPaced) Needs() Needs {
	return Needs{Exclusive: true, OutlastsOutage: true, ServerPaced: true}
}

// Drain has the server move every replica off brokers.
type Drain struct {
	serverPaced
	Brokers []cluster.BrokerID
}

func (s Drain) Describe() []string { return line("Have the server drain", Brokers(s.Brokers)) }
func (s Drain) accept(v Visitor)   { v.Drain(s) }

// Undrain has the server stop draining brokers.
type Undrain struct {
	quick
	Brokers []cluster.BrokerID
}

func (s Undrain) Describe() []string { return line("Have the server recommission", Brokers(s.Brokers)) }
func (s Undrain) accept(v Visitor)   { v.Undrain(s) }

// TopicRF is a topic and the RF that it is to have.
type TopicRF struct {
	Topic string
	RF    int
}

// Rescale sets the RF of topics, and leaves the placement to the server.
type Rescale struct {
	serverPaced
	Topics []TopicRF
}

func (s Rescale) Describe() []string {
	return counted("Have the server change the RF of %s", len(s.Topics), "topic")
}
func (s Rescale) accept(v Visitor) { v.Rescale(s) }

// FollowServer waits until the server has made the moves of a Drain and a Rescale.
type FollowServer struct {
	serverPaced
	Brokers []cluster.BrokerID
	Topics  []TopicRF
}

func (FollowServer) Describe() []string { return nil }
func (s FollowServer) accept(v Visitor) { v.FollowServer(s) }

// Rebalance has the server's balancer run, and waits until it has no more to move.
type Rebalance struct{ serverPaced }

func (Rebalance) Describe() []string { return line("Have the server even out the counts of replicas") }
func (s Rebalance) accept(v Visitor) { v.Rebalance(s) }

// Recover has the server replace the dead replicas of partitions without their votes, and waits for their leaders.
type Recover struct{ Partitions []cluster.PartitionID }

// Needs is not Exclusive, since it may be what a stuck drain waits for.
func (Recover) Needs() Needs { return Needs{OutlastsOutage: true} }

func (s Recover) Describe() []string {
	return counted("Have the server recover %s from the survivors", len(s.Partitions), "partition")
}
func (s Recover) accept(v Visitor) { v.Recover(s) }

// Maintenance has the server keep leadership off brokers and waits until it has left them, or has it stop doing so.
type Maintenance struct {
	Brokers []cluster.BrokerID
	On      bool
}

func (s Maintenance) Needs() Needs { return Needs{OutlastsOutage: s.On} }

func (s Maintenance) Describe() []string {
	if s.On {
		return line("Put", Brokers(s.Brokers), "into maintenance, and wait until leadership has left")
	}
	return line("Take", Brokers(s.Brokers), "out of maintenance")
}
func (s Maintenance) accept(v Visitor) { v.Maintenance(s) }
