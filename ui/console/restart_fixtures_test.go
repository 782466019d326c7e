package console

import (
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

func withQuorum(s *cluster.Snapshot) *cluster.Snapshot {
	s.Controller, s.Voters, s.MetadataLog.Epoch = cluster.Known(cluster.BrokerID(100)), nil, cluster.Known(int32(7))
	for _, id := range []cluster.BrokerID{1, 2, 3, 4, 5, 6, 100, 101, 102} {
		r := cluster.MetadataReplica{ID: id, CaughtUp: true, Lag: cluster.Known(int64(0)), SinceFetch: cluster.Known(time.Duration(id%100) * 70 * time.Millisecond)}
		if id == 102 {
			r.CaughtUp, r.Lag, r.SinceFetch = false, cluster.Known(int64(184)), cluster.Known(92*time.Second)
		}
		if id >= 100 {
			r.Host, s.Voters = "controller-"+id.String()+".example", append(s.Voters, cluster.Voter{ID: id, Alive: r.CaughtUp})
		}
		s.MetadataLog.Replicas = append(s.MetadataLog.Replicas, r)
	}
	return s
}

func quorumShort() *standIn { return showing(withQuorum(sample())) }

// rolling has restarted rack a. Of rack b, broker 2 is catching up and broker 5 is starting.
func rolling() *standIn {
	s := withStopped(sample(), 2, 5)
	s.Broker(2).Alive, s.Restarting = true, []cluster.BrokerID{5}
	s.Voters = nil
	c := showing(s)
	catchUp := progress.CatchUp{Broker: 2, Replicas: 14, Behind: cluster.Known(int64(3 << 30)), Rate: cluster.Known(int64(90 << 20)), Left: cluster.Known(41 * time.Second)}
	c.reading.Moves.CatchUps = []progress.CatchUp{catchUp}
	status := runningJob()
	*status = job.Status{
		ID: status.ID, State: job.Running, Title: "Restart all brokers, a rack at a time", Kind: actions.Restart, By: status.By, Driver: status.Driver,
		Started: status.Started, Updated: status.Updated, Amount: progress.Amount{Total: cluster.Known(int64(0))},
		Phase: "broker 2: catching up on " + catchUp.String() + "; broker 5: starting, so it is recovering its logs or waiting to register",
	}
	stages := []job.NodeStage{job.NodeDone, job.NodeDone, job.NodeRecovering, job.NodeRestarting, job.NodeWaiting, job.NodeWaiting}
	for i, id := range []cluster.BrokerID{1, 4, 2, 5, 3, 6} {
		node := job.NodeStatus{ID: id, Name: "broker " + id.String(), Rack: s.Broker(id).Rack, Turn: i/2 + 1, Stage: stages[i]}
		if i < 3 {
			node.Evidence = "marker"
		}
		status.Nodes = append(status.Nodes, node)
	}
	status.Nodes[2].CatchUp, c.jobs = &catchUp, []*job.Status{status}
	return c
}
