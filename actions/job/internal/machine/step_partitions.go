package machine

import (
	"errors"
	"fmt"
	"time"

	"ballast/actions/internal/step"
	"ballast/cluster"
)

func (s *scheduler) AddPartitions(a step.AddPartitions) {
	s.add(scheduled{executor: &partitioner{job: s.job, left: a.Topics}, mark: "add-partitions"})
}

// partitioner adds partitions, and waits until they show. A request names the total, so a repeated one adds nothing.
type partitioner struct {
	*job
	left         []cluster.NewPartitions
	acknowledged time.Time
	rejected     time.Time // when the request was first turned down
}

func (p *partitioner) round() next {
	if len(p.left) == 0 {
		return finish()
	}
	added := p.left[0]
	p.view.Phase = "adding partitions to topic " + added.Topic
	return p.read(reading{query: &cluster.Query{Topics: []string{added.Topic}}}, func(s seen) next {
		switch t := s.snap.Topic(added.Topic); {
		case t == nil || t.UID != added.TopicUID:
			return fail(Errorf(ErrRefused, "topic %s was deleted after the plan was made", added.Topic))
		case len(t.Partitions) >= added.To, !p.acknowledged.IsZero() && p.since(p.acknowledged) >= staleness:
			p.left, p.acknowledged, p.rejected = p.left[1:], time.Time{}, time.Time{}
			return again()
		case !p.acknowledged.IsZero():
			return poll()
		case len(t.Partitions) != added.From:
			return fail(Errorf(ErrRefused, "topic %s has %d partitions now, and had %d when the plan was made", added.Topic, len(t.Partitions), added.From))
		}
		return p.send(added)
	})
}

func (p *partitioner) send(added cluster.NewPartitions) next {
	if p.rejected.IsZero() {
		p.log(cluster.Plain(fmt.Sprintf("raise the partitions of topic %s from %d to %d", added.Topic, added.From, added.To)))
	}
	return write(func(w World) Answer { return Answer{Err: w.AddPartitions(added)} }, func(a Answer) next {
		if a.Err == nil {
			p.acknowledged = p.now
			return again()
		}
		if errors.Is(a.Err, cluster.ErrRejected) { // perhaps because an earlier request has applied, and the read was stale
			if p.rejected.IsZero() {
				p.rejected = p.now
			}
			if p.since(p.rejected) < staleness {
				return poll()
			}
		}
		return fail(fmt.Errorf("adding partitions to topic %s: %w", added.Topic, a.Err))
	})
}
