package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/internal/idlist"
)

// settleTime is how long an idle broker's metadata can trail the controller's.
const settleTime = 25 * time.Millisecond

// openMoves is the controller's list of reassignments.
type openMoves map[cluster.PartitionID]openMove

type openMove struct {
	replicas []cluster.BrokerID
	move     cluster.Move
}

// listMoves lists the open moves of these partitions, or of all if there are none.
func (c *Client) listMoves(ctx context.Context, of []cluster.PartitionID) (openMoves, error) {
	req := kmsg.NewPtrListPartitionReassignmentsRequest()
	req.TimeoutMillis = c.limits.millis(controllerWait)
	if len(of) > 0 {
		req.Topics = byTopic(of, func(topic string, partitions []int32) kmsg.ListPartitionReassignmentsRequestTopic {
			return kmsg.ListPartitionReassignmentsRequestTopic{Topic: topic, Partitions: partitions}
		})
	}
	resp, err := req.RequestWith(ctx, sender(c.askController))
	if err == nil {
		err = c.answered(kmsg.ListPartitionReassignments, resp.ErrorCode, resp.ErrorMessage)
	}
	if err != nil {
		return nil, err
	}
	open := openMoves{}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			m := openMove{idlist.Convert[cluster.BrokerID](p.Replicas), cluster.Move{
				Adding: idlist.Convert[cluster.BrokerID](p.AddingReplicas), Removing: idlist.Convert[cluster.BrokerID](p.RemovingReplicas),
			}}
			// Redpanda lists the target alone.
			m.replicas = append(m.replicas, cluster.Without(m.move.Removing, m.replicas...)...)
			open[cluster.PartitionID{Topic: cluster.Plain(t.Topic), Partition: p.Partition}] = m
		}
	}
	return open, nil
}

// addMoves joins the list of moves to the metadata. The two come from different nodes at different moments, so a
// move that starts or ends in between would pass for a lagging replica; those partitions are read a second time.
func (r *reading) addMoves(ctx context.Context, listed *call[openMoves]) {
	open, err := listed.wait()
	if err != nil {
		r.missing(cluster.Moves, cluster.NoBroker, err)
	}
	if errors.Is(err, cluster.ErrUnsupported) {
		r.snap.Lacks[cluster.Reassigning] = noReassignment
	}
	if r.snap.MovesUnknown = open == nil; r.snap.MovesUnknown {
		return
	}
	for id, m := range open {
		if _, p := r.snap.Partition(id); p != nil {
			r.join(p, m)
		}
	}
	var doubtful []cluster.PartitionID
	for t, p := range r.snap.Partitions() {
		if p.Move == nil && len(p.ISR) < len(p.Replicas)-t.Observers && r.mayBeMoving(t, p) {
			doubtful = append(doubtful, t.IDOf(p))
		}
	}
	if len(doubtful) == 0 {
		return
	}
	if err := r.readAgain(ctx, doubtful); err != nil {
		r.snap.MovesUnknown = true
		r.missing(cluster.Moves, cluster.NoBroker, err)
	}
}

func (r *reading) join(p *cluster.Partition, m openMove) {
	target := cluster.Without(m.replicas, m.move.Removing...)
	ended := len(m.move.Removing) > 0 && slices.Equal(p.Replicas, target) && !r.snap.Can(cluster.ServerPlacement)
	if !ended {
		p.Replicas, p.Move = m.replicas, &m.move
	}
}

// mayBeMoving reports a live replica outside the ISR that was not already there in the previous snapshot.
func (r *reading) mayBeMoving(t *cluster.Topic, p *cluster.Partition) bool {
	if !slices.ContainsFunc(p.Replicas, func(id cluster.BrokerID) bool { return r.catchingUp(p, id) }) {
		return false
	}
	if r.query.Previous == nil {
		return true
	}
	_, was := r.query.Previous.Partition(t.IDOf(p))
	return was == nil || was.Move != nil || !slices.Equal(was.Replicas, p.Replicas)
}

// catchingUp reports a replica outside the ISR that could enter it.
func (r *reading) catchingUp(p *cluster.Partition, id cluster.BrokerID) bool {
	return !p.InSync(id) && r.snap.Alive(id)
}

// readAgain replaces partitions with a later reading.
func (r *reading) readAgain(ctx context.Context, ids []cluster.PartitionID) error {
	select {
	case <-time.After(settleTime):
	case <-ctx.Done():
	}
	open, err := r.client.listMoves(ctx, ids)
	if err != nil {
		return err
	}
	metadata, err := r.client.metadata(ctx, byTopic(ids, func(topic string, _ []int32) string { return topic }))
	if err != nil {
		return unread("partitions that may have begun to move", err)
	}
	later := reading{client: r.client, snap: &cluster.Snapshot{Rules: r.snap.Rules}}
	later.addTopics(metadata)
	if gap := later.snap.Gap(cluster.Leaders); gap != nil {
		r.addGap(*gap)
	}
	for _, id := range ids {
		_, p := r.snap.Partition(id)
		if _, fresh := later.snap.Partition(id); fresh != nil {
			p.Leader, p.LeaderUnknown, p.Epoch, p.Replicas, p.ISR = fresh.Leader, fresh.LeaderUnknown, fresh.Epoch, fresh.Replicas, fresh.ISR
			p.OfflineReplicas = fresh.OfflineReplicas
			r.keepUnlistedOnline(p)
		}
		if m, moving := open[id]; moving {
			r.join(p, m)
		}
	}
	return nil
}
