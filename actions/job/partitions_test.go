package job_test

import (
	"context"
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/kafka"
)

func growing(count int) actions.Request {
	return actions.Request{Kind: actions.AddPartitions, Select: actions.Selection{Topics: []string{"t"}}, PartitionCount: count}
}

// unconfirming adds partitions, and loses the answer.
type unconfirming struct {
	*kafka.Client
	calls int
}

func (u *unconfirming) AddPartitions(ctx context.Context, added cluster.NewPartitions) error {
	u.calls++
	if err := u.Client.AddPartitions(ctx, added); err != nil {
		return err
	}
	return errors.Join(cluster.ErrUnreachable, cluster.ErrOutcomeUnknown)
}

func TestPartitionsAreAddedOnceThoughTheAnswerIsLost(t *testing.T) {
	simulate(t, holding(topic("t", 0, []int32{1, 2})), func(s *sim) {
		client := &unconfirming{Client: must(kafka.New(s.conn))}
		defer client.Close()
		s.drive(s.begin(s.plan(growing(3))), client).succeed()
		s.same("partitions and requests", []int{len(s.read().Topic("t").Partitions), client.calls}, []int{3, 1})
	})
}

func TestPartitionsAreNotAddedToATopicThatHasChanged(t *testing.T) {
	simulate(t, holding(topic("t", 0, []int32{1, 2})), func(s *sim) {
		planned := s.begin(s.plan(growing(4)))
		must(kadm.NewClient(s.admin).CreatePartitions(context.Background(), 1, "t"))
		s.is(s.drive(planned, s.client).wait(), job.ErrRefused)
		s.same("partitions", len(s.read().Topic("t").Partitions), 2)
	})
}
