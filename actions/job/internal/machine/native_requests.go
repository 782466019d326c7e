package machine

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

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
	Rebalance() error
}

// handedOver is the one mark that version 1 journals may have for all of a plan's requests to the server.
const handedOver journal.Mark = "hand-over"

func (s *scheduler) Undrain(u step.Undrain) {
	for _, id := range u.Brokers {
		request := brokerRequest(id, "recommission broker %d", World.Undrain)
		if s.job.Cancelling { // the drain may end first, and the cancel must still end
			request.tooLate = fmt.Sprintf("broker %d was removed before the cancel reached it, and its id can never rejoin", id)
		}
		s.askServer(request)
	}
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
	for _, id := range m.Brokers {
		if m.On {
			s.add(scheduled{executor: &handoverFollower{job: s.job, broker: id}, whilePaused: true})
		}
	}
}

func (s *scheduler) Rescale(r step.Rescale) {
	for _, topic := range r.Topics {
		change := []cluster.SettingChange{{
			Resource: cluster.TopicResource(topic.Topic), Name: cluster.ReplicationFactorKey, Edit: cluster.Set, Value: strconv.Itoa(topic.RF),
		}}
		s.askServer(&serverRequest{
			log: describeChanges(change), copies: true,
			query:  &cluster.Query{Want: cluster.Moves | cluster.Liveness, Topics: []string{topic.Topic}},
			needed: func(snap *cluster.Snapshot) (bool, error) { return rescaleNeeded(snap, topic) },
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
		request := brokerRequest(id, log, send)
		request.copies = copies
		s.askServer(request)
	}
}

func brokerRequest(id cluster.BrokerID, log string, send func(World, cluster.BrokerID) error) *serverRequest {
	return &serverRequest{
		log: fmt.Sprintf(log, id), query: brokersOnly(0),
		needed: func(*cluster.Snapshot) (bool, error) { return true, nil },
		send:   func(w World) error { return send(w, id) },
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
	needed func(*cluster.Snapshot) (bool, error) // an error holds the request back
	send   func(World) error
	// tooLate, if set, is recorded when the server no longer has what the request names. The job then goes on.
	tooLate string
}

func (r *serverRequest) round() next {
	r.view.Phase = "asking the server"
	check := func() next { return r.read(reading{query: r.query}, r.ask) }
	if r.copies {
		return limitRecovery(r.job, check)
	}
	return check()
}

func (r *serverRequest) ask(s seen) next {
	if needed, err := r.needed(s.snap); err != nil {
		return fail(err)
	} else if !needed {
		return finish()
	}
	send := r.send
	return handOver(r.job, r.log, func(w World) Answer { return Answer{Err: send(w)} }, func(a Answer) next {
		switch {
		case r.tooLate != "" && errors.Is(a.Err, cluster.ErrNotFound):
			r.record(journal.Record{Unproven: strings.TrimPrefix(r.Unproven+"; "+r.tooLate, "; "), Log: r.tooLate})
		case a.Err != nil:
			return fail(a.Err)
		}
		return finish()
	})
}

// handOver records first that the server may be at work, so that a job which is cut off here is never ended as failed.
func handOver(j *job, log string, send func(World) Answer, then func(Answer) next) next {
	first := !j.Finished[journal.ServerAsked]
	if first {
		j.record(journal.Record{Finished: journal.ServerAsked})
	}
	j.logOnce(log)
	return write(send, func(a Answer) next {
		if first && permanent(a.Err) {
			j.record(journal.Record{Withdrawn: journal.ServerAsked})
		}
		return then(a)
	})
}

// rescaleNeeded holds a higher RF back while too few brokers run, since the server would reject it for good.
func rescaleNeeded(snap *cluster.Snapshot, topic step.TopicRF) (bool, error) {
	if unscaled(snap, topic) == 0 {
		return false, nil
	}
	running := 0
	for _, b := range snap.Brokers {
		if snap.Answers(b.ID) {
			running++
		}
	}
	if lowest, _ := snap.Topic(topic.Topic).RFRange(); lowest < topic.RF && running < topic.RF {
		return true, fmt.Errorf("RF %d needs as many running brokers, and %d answer", topic.RF, running)
	}
	return true, nil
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
	if !j.Pace.ThrottleChosen || j.Pace.Auto || j.Pace.Throttle == 0 || j.applied[key] && !j.ThrottleOrdered {
		return then()
	}
	rate := j.Pace.Throttle
	return j.read(reading{settings: []override.Key{key}}, func(s seen) next {
		s.snap = j.known
		return setOverrides(j, s, []cluster.SettingChange{key.Become(cluster.Known(strconv.FormatInt(rate, 10)))}, func() next {
			noteApplied(j, rate, nil)
			return then()
		})
	})
}
