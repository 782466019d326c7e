package session

import (
	"context"

	"ballast/actions"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/watch"
)

type readerFunc func(context.Context, cluster.Query) (*cluster.Snapshot, error)

func (f readerFunc) Read(ctx context.Context, q cluster.Query) (*cluster.Snapshot, error) {
	return f(ctx, q)
}

// seen is what the session remembers of its reads.
type seen struct {
	clusterID  string
	identified bool
	polled     *cluster.Snapshot // as the cluster gave it, without the journals' marks
	meter      progress.Meter
	moves      progress.Report
}

func (s *seen) observe(snapshot *cluster.Snapshot) {
	s.polled, s.moves = snapshot, s.meter.Observe(snapshot)
}

// read takes a snapshot, with what the poller last knew of dead brokers, and with the rates measured so far.
func (s *shared) read(ctx context.Context, q cluster.Query) (*cluster.Snapshot, error) {
	s.mu.Lock()
	if s.seen.polled != nil {
		q.Previous = s.seen.polled
	}
	s.mu.Unlock()
	snapshot, err := s.reader.Read(ctx, q)
	if err != nil {
		return nil, err
	}
	s.rates.apply(snapshot, q)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen.clusterID, s.seen.identified = snapshot.ClusterID, true
	return snapshot, nil
}

func (s *shared) poll(ctx context.Context, q cluster.Query) (*cluster.Snapshot, error) {
	snapshot, err := s.read(ctx, q)
	if err != nil {
		return nil, err
	}
	fitCollector(snapshot)
	s.mu.Lock()
	s.seen.observe(snapshot)
	s.mu.Unlock()
	s.noticeJournals(ctx, snapshot)
	return s.marked(snapshot), nil
}

// marked shows the brokers that the journals know to be leaving. Looking must work even if they cannot be read;
// planning must not, and Prepare reports why.
func (s *shared) marked(snapshot *cluster.Snapshot) *cluster.Snapshot {
	history, err := s.History()
	if err != nil {
		return snapshot
	}
	return history.Mark(snapshot)
}

// Read takes a fresh snapshot.
func (s *shared) Read(ctx context.Context, q cluster.Query) (*cluster.Snapshot, error) {
	snapshot, err := s.read(ctx, q)
	if err != nil {
		return nil, err
	}
	s.noticeJournals(ctx, snapshot)
	return s.marked(snapshot), nil
}

// History is what the job journals know of the cluster. It is empty until the cluster has been read.
func (s *shared) History() (actions.History, error) {
	id, known := s.knownID()
	if !known || s.store == nil {
		return actions.History{Target: s.target}, nil
	}
	history, err := s.store.History(id)
	history.Target, history.RestartsItself = s.target, s.restart != nil
	return history, err
}

func (s *shared) knownID() (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen.clusterID, s.seen.identified
}

// clusterID asks the cluster for its id, unless it has given it before.
func (s *shared) clusterID(ctx context.Context) (string, error) {
	if id, known := s.knownID(); known {
		return id, nil
	}
	snapshot, err := s.read(ctx, cluster.Query{Topics: []string{}})
	if err != nil {
		return "", err
	}
	return snapshot.ClusterID, nil
}

// Prepare checks and plans a request against a fresh snapshot. It changes nothing.
func (s *shared) Prepare(ctx context.Context, request actions.Request) (*actions.Plan, error) {
	if err := request.Validate(); err != nil {
		return nil, err
	}
	snapshot, err := s.readForPlan(ctx, request)
	if err != nil {
		return nil, err
	}
	history, err := s.History()
	if err != nil {
		return nil, err
	}
	plan, err := actions.Prepare(snapshot, history, request)
	if err == nil {
		s.describeSettings(ctx, plan)
	}
	return plan, err
}

// readForPlan reads the cluster and its shared journals.
func (s *shared) readForPlan(ctx context.Context, request actions.Request) (snapshot *cluster.Snapshot, err error) {
	err = s.alongWithJournals(ctx, func(ctx context.Context) (err error) {
		snapshot, err = s.read(ctx, request.Query())
		return err
	})
	if err != nil || s.store == nil {
		return snapshot, err
	}
	if !s.store.Shared() {
		s.noticeJournals(ctx, snapshot)
	}
	if !request.WithoutLock {
		s.store.AwaitTopic(ctx)
	}
	return snapshot, nil
}

// describeSettings gives a plan's preview the values that its edits replace.
func (s *shared) describeSettings(ctx context.Context, plan *actions.Plan) {
	if s.describe != nil {
		plan.Preview.DescribeSettings(func(resources []cluster.Resource, names ...string) ([]cluster.Described, error) {
			return s.describe(ctx, resources, names...)
		})
	}
}

// Subscribe starts a feed of views. The first one starts the poller that all of them share.
func (s *shared) Subscribe() *watch.Subscription {
	if s.store != nil {
		s.polling.Do(func() { s.background(s.poller.Run) })
	}
	return s.poller.Subscribe()
}

// Refresh brings the next poll forward.
func (s *shared) Refresh() { s.poller.Refresh() }

// Moves is the progress of every open move as of the latest poll, whoever started it.
func (s *shared) Moves() progress.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen.moves
}
