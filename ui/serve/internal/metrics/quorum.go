package metrics

import "ballast/cluster"

var (
	quorumCanLose = describe("quorum_can_lose", "How many more voters can stop before the cluster has no controller.")
	quorumEpoch   = describe("quorum_epoch", "The epoch of the KRaft quorum, which rises with each election of a controller.")
	voterLag      = describe("voter_lag_offsets", "How far this voter's metadata log is behind the leader's.", "node")
	restarting    = describe("node_restarting", "1 for each broker or controller that a running job is restarting.", "node")
)

func (s scrape) quorum(snapshot *cluster.Snapshot) {
	q := snapshot.Quorum()
	ifKnown(s, quorumCanLose, q.CanLose)
	if q.Epoch.Known {
		s.gauge(quorumEpoch, float64(q.Epoch.Value))
	}
	for _, v := range q.Voters {
		ifKnown(s, voterLag, v.Lag, v.ID.String())
	}
	for _, id := range snapshot.Restarting {
		s.gauge(restarting, 1, id.String())
	}
}
