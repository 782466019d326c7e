package machine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ballast/actions/internal/step"
	"ballast/actions/job/internal/ledger"
	"ballast/cluster"
)

func (s *scheduler) CreateTopics(c step.CreateTopics) {
	s.add(scheduled{executor: &creator{job: s.job, left: c.Topics}, mark: "create"})
}

// creator creates topics, and waits until each shows.
type creator struct {
	*job
	left         []cluster.NewTopic
	acknowledged time.Time
	rejected     time.Time // when a repeated request was first turned down
}

func (c *creator) round() next {
	if len(c.left) == 0 {
		return finish()
	}
	topic := c.left[0]
	line := cluster.Plain("create topic " + topic.Name)
	c.view.Phase = "creating topic " + topic.Name
	if !slices.ContainsFunc(c.Log, func(l ledger.LogLine) bool { return l.Text == line }) {
		c.log(line)
		return c.send(topic, false)
	}
	// An earlier request may have applied unseen.
	return c.read(reading{query: &cluster.Query{Topics: []string{topic.Name}}}, func(s seen) next {
		switch {
		case s.snap.Topic(topic.Name) != nil, !c.acknowledged.IsZero() && c.since(c.acknowledged) >= staleness:
			c.left, c.acknowledged, c.rejected = c.left[1:], time.Time{}, time.Time{}
			return again()
		case !c.acknowledged.IsZero():
			return poll()
		}
		return c.send(topic, true)
	})
}

func (c *creator) send(topic cluster.NewTopic, repeated bool) next {
	return write(func(w World) Answer { return Answer{Err: w.CreateTopic(topic)} }, func(a Answer) next {
		if a.Err == nil {
			c.acknowledged = c.now
			return again()
		}
		if repeated && errors.Is(a.Err, cluster.ErrRejected) { // perhaps because it exists, and the read was stale
			if c.rejected.IsZero() {
				c.rejected = c.now
			}
			if c.since(c.rejected) < staleness {
				return poll()
			}
		}
		return fail(fmt.Errorf("creating topic %s: %w", topic.Name, a.Err))
	})
}
