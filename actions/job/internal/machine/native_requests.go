package machine

import (
	"fmt"
	"strconv"

	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/override"
	"ballast/cluster"
)

// Server is the operations that a server carries out by itself. A back end without them answers ErrUnsupported.
type Server interface {
	Drain(cluster.BrokerID) error
	Undrain(cluster.BrokerID) error
	DrainStatus(cluster.BrokerID) (cluster.DrainStatus, error)
	TransferLeader(id cluster.PartitionID, to cluster.BrokerID) error
	SetMaintenance(id cluster.BrokerID, on bool) error
}

// handedOver is the one mark that version 1 journals may have for all of a plan's requests to the server.
const handedOver journal.Mark = "hand-over"

func (s *scheduler) Undrain(u step.Undrain) {
	s.askForEach(u.Brokers, "recommission broker %d", false, World.Undrain)
}

func (s *scheduler) Drain(d step.Drain) {
	s.askForEach(d.Brokers, "decommission broker %d", true, World.Drain)
}

func (s *scheduler) Maintenance(m step.Maintenance) {
	log := "take broker %d out of maintenance"
	if m.On {
		log = "put broker %d into maintenance"
	}
	s.askForEach(m.Brokers, log, false, func(w World, id cluster.BrokerID) error { return w.SetMaintenance(id, m.On) })
}

func (s *scheduler) Rescale(r step.Rescale) {
	for _, topic := range r.Topics {
		change := []cluster.SettingChange{{
			Resource: cluster.TopicResource(topic.Topic), Name: cluster.ReplicationFactorKey, Edit: cluster.Set, Value: strconv.Itoa(topic.RF),
		}}
		s.askServer(&serverRequest{
			log: describeChanges(change), copies: true,
			query:  &cluster.Query{Want: cluster.Moves, Topics: []string{topic.Topic}},
			needed: func(snap *cluster.Snapshot) bool { return unscaled(snap, topic) > 0 },
			send: func(w World) error {
				failed, err := w.Alter(change)
				if err != nil {
					return err
				}
				return firstOf(failed)
			},
		})
	}
}

func (s *scheduler) askForEach(brokers []cluster.BrokerID, log string, copies bool, send func(World, cluster.BrokerID) error) {
	for _, id := range brokers {
		s.askServer(&serverRequest{
			log: fmt.Sprintf(log, id), copies: copies, query: brokersOnly(0),
			needed: func(*cluster.Snapshot) bool { return true },
			send:   func(w World) error { return send(w, id) },
		})
	}
}

func (s *scheduler) askServer(r *serverRequest) {
	if r.job = s.job; !s.job.Finished[handedOver] {
		s.add(scheduled{executor: r, mark: journal.Mark(cluster.Plain(r.log))})
	}
}

// serverRequest asks the server for one operation that it then carries out by itself.
type serverRequest struct {
	*job
	log    string
	copies bool // the recovery rate is set first
	query  *cluster.Query
	needed func(*cluster.Snapshot) bool
	send   func(World) error
}

func (r *serverRequest) round() next {
	r.view.Phase = "asking the server"
	check := func() next { return r.read(reading{query: r.query}, r.ask) }
	if r.copies {
		return limitRecovery(r.job, check)
	}
	return check()
}

// ask records first that the server may be at work, so that a job which is cut off here is never ended as failed.
func (r *serverRequest) ask(s seen) next {
	first := !r.Finished[journal.ServerAsked]
	if first {
		r.record(journal.Record{Finished: journal.ServerAsked})
	}
	if !r.needed(s.snap) {
		return finish()
	}
	r.logOnce(r.log)
	send := r.send
	return write(func(w World) Answer { return Answer{Err: send(w)} }, func(a Answer) next {
		if a.Err == nil {
			return finish()
		}
		if first && permanent(a.Err) {
			r.record(journal.Record{Withdrawn: journal.ServerAsked})
		}
		return fail(a.Err)
	})
}

// unscaled counts the partitions that are not yet headed for their RF.
func unscaled(snap *cluster.Snapshot, topic step.TopicRF) (others int) {
	if t := snap.Topic(topic.Topic); t != nil {
		for i := range t.Partitions {
			if t.Partitions[i].RF() != topic.RF {
				others++
			}
		}
	}
	return others
}

// transferTo hands each partition to its chosen replica, one request at a time.
func transferTo(chosen map[cluster.PartitionID]cluster.BrokerID) func(World, []cluster.PartitionID) (cluster.PartitionErrors, error) {
	return func(w World, ids []cluster.PartitionID) (cluster.PartitionErrors, error) {
		failed := cluster.PartitionErrors{}
		for _, id := range ids {
			if err := w.TransferLeader(id, chosen[id]); forbidden(err) {
				return nil, err
			} else if err != nil {
				failed[id] = err
			}
		}
		return failed, nil
	}
}

// limitRecovery sets the one rate of the whole cluster. It governs every copy, so it changes only at the operator's word.
func limitRecovery(j *job, then func() next) next {
	key := override.Key{Resource: cluster.ClusterResource(), Name: cluster.RecoveryRateKey}
	if !j.Pace.ThrottleChosen || j.Pace.Throttle == 0 || j.applied[key] && !j.throttles.ordered {
		return then()
	}
	rate := j.Pace.Throttle
	return j.read(reading{settings: []override.Key{key}}, func(s seen) next {
		s.snap = j.known
		return setOverrides(j, s, []cluster.SettingChange{key.Become(cluster.Known(strconv.FormatInt(rate, 10)))}, func() next {
			j.throttles.ordered = rate != j.Pace.Throttle
			return then()
		})
	})
}
