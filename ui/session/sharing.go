package session

import (
	"context"
	"time"

	"ballast/cluster"
)

// topicWait is the most that a view waits for the shared journals. Without them it only lacks its marks.
const topicWait = 5 * time.Second

// alongWithJournals reads the topic of the shared journals, or finds that there is none, while other work runs. So it
// costs a cluster that does not share no round trip of its own. Once the answer is known to be no, polls watch for the topic.
func (s *shared) alongWithJournals(ctx context.Context, work func(context.Context) error) error {
	if s.store == nil || s.askedForTopic.Load() && !s.store.Shared() {
		return work(ctx)
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	refreshed := make(chan error, 1)
	go func() { refreshed <- s.store.Refresh(ctx) }()
	if err := work(ctx); err != nil {
		return err
	}
	err := <-refreshed
	s.askedForTopic.Store(err == nil)
	return err
}

// noticeJournals reads the shared journals if a snapshot shows their topic, or has shown it before.
func (s *shared) noticeJournals(ctx context.Context, snapshot *cluster.Snapshot) {
	if s.store != nil && (s.store.Shared() || snapshot.Topic(cluster.JournalTopic) != nil) {
		ctx, cancel := context.WithTimeout(ctx, topicWait)
		defer cancel()
		_ = s.store.Refresh(ctx) // the next read tries again
	}
}

// beforeWriting asks for the topic by name, since a list of all topics leaves out those that the user may not see.
func (s *shared) beforeWriting(ctx context.Context, withoutLock bool) (clusterID string, err error) {
	s.askedForTopic.Store(false)
	if clusterID, err = s.journalled(ctx); err == nil && !withoutLock {
		s.store.AwaitTopic(ctx)
	}
	return clusterID, err
}
