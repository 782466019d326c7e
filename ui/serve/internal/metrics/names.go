package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"ballast/cluster"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("ballast_"+name, help, labels, nil)
}

var (
	up          = describe("up", "1 if the latest poll of the cluster succeeded and is recent. While it is 0, the cluster's gauges are left out.")
	snapshotAge = describe("snapshot_age_seconds", "Time since the last poll that succeeded.")
	clusterInfo = describe("cluster_info", "Always 1.", "cluster_id", "product")
	healthy     = describe("healthy", "1 if there is a controller, every voter is caught up, no broker is down, no log directory has failed and no partition has a fault.")
	controller  = describe("has_controller", "1 if the cluster has an active controller.")
	voterUp     = describe("voter_up", "1 if this voter of the controller quorum runs and is caught up.", "node")
	writeRate   = describe("write_bytes_per_second", "Bytes that reach the disks of the whole cluster, derived from polls of replica sizes.")

	shrinks = describe("isr_shrinks_total", "Replicas seen to leave an ISR. Derived from polls: a change undone between two polls is missed.")
	expands = describe("isr_expands_total", "Replicas seen to rejoin an ISR. Derived from polls: a change undone between two polls is missed.")

	partitions = describe("partitions", "Partitions that ballast's user may see.")
	inState    = map[cluster.State]*prometheus.Desc{
		cluster.Offline:            describe("offline_partitions", "Partitions without a leader."),
		cluster.UnderMinISR:        describe("under_min_isr_partitions", "Partitions on which acks=all writes fail."),
		cluster.AtMinISR:           describe("at_min_isr_partitions", "Partitions on which one more loss stops acks=all writes."),
		cluster.UnderReplicated:    describe("under_replicated_partitions", "Partitions with a replica that is behind or gone, not counting those being added."),
		cluster.NotPreferredLeader: describe("not_preferred_leader_partitions", "Partitions whose leader is not their first replica."),
		cluster.Moving:             describe("moving_partitions", "Partitions with an open reassignment."),
	}

	brokersUp     = describe("brokers_up", "Brokers that run.")
	brokersDown   = describe("brokers_down", "Stopped brokers that hold replicas.")
	brokerUp      = describe("broker_up", "1 if the broker runs. A stopped one without replicas is left out.", "broker", "rack")
	brokerAnswers = describe("broker_answers", "1 if a broker that is listed as running answers. One that has just died is listed for some seconds.", "broker")
	brokerDemoted = describe("broker_demoted", "1 if leadership is being kept off the broker.", "broker")
	failedDirs    = describe("broker_failed_log_dirs", "Log directories of the broker that have failed.", "broker")
	replicas      = describe("broker_replicas", "Replicas on the broker.", "broker")
	leaders       = describe("broker_leaders", "Partitions that the broker leads.", "broker")
	diskUsed      = describe("broker_disk_used_ratio", "The used part of the broker's fullest disk.", "broker")

	lagMessages = describe("replica_lag_messages",
		"The most records by which an out-of-sync replica on the broker trails its leader; 0 if none is out of sync.", "broker")
	lagSeconds = describe("replica_lag_seconds",
		"The longest that a replica on the broker has been out of sync. Derived from polls: counted from the first that saw it so.", "broker")
	worstLag = describe("worst_replica_lag_messages",
		"Records by which an out-of-sync replica trails its leader, for the 20 that trail most.", "topic", "partition", "broker")

	jobsUnfinished = describe("jobs_unfinished", "Jobs of this cluster that have not ended.", "state")
	jobProgress    = describe("job_progress_ratio", "The finished part of an unfinished job.", "id", "kind")
	jobCopied      = describe("job_copied_bytes", "Bytes that an unfinished job has copied.", "id", "kind")
	jobSize        = describe("job_size_bytes", "Bytes that an unfinished job has to copy in all.", "id", "kind")
	jobLeft        = describe("job_remaining_seconds", "Time left for a job whose copies are catching up, derived from polls.", "id", "kind")
	jobStalled     = describe("job_stalled_partitions", "Partitions of a running job that are held up.", "id", "kind")
)
