package runner_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/machine"
	"ballast/actions/job/internal/runner"
	"ballast/cluster"
)

// stand is a journal in memory and a cluster with one setting. It lists what the runner does to either.
type stand struct {
	machine.World
	did     []string
	queued  []journal.Record
	value   string
	onSync  func(last journal.Record) error
	onRenew func() error
	orders  func() ([]journal.Order, error)
}

func (s *stand) Append(records ...journal.Record) { s.queued = append(s.queued, records...) }

func (s *stand) Sync() error {
	queued := s.queued
	if s.queued = nil; len(queued) == 0 {
		return nil
	}
	if s.did = append(s.did, "sync"); s.onSync != nil {
		return s.onSync(queued[len(queued)-1])
	}
	return nil
}

func (s *stand) Renew() error {
	if s.onRenew == nil {
		return nil
	}
	return s.onRenew()
}

func (s *stand) Confirm() error { return s.Renew() }

func (s *stand) Orders(int) ([]journal.Order, error) {
	if s.orders == nil {
		return nil, nil
	}
	return s.orders()
}

func (s *stand) Read(cluster.Query) (*cluster.Snapshot, error) { return &cluster.Snapshot{}, nil }

func (s *stand) Describe(resources []cluster.Resource, names ...string) ([]cluster.Described, error) {
	s.did = append(s.did, "read")
	return []cluster.Described{{Resource: resources[0], Settings: []cluster.Setting{{Name: names[0], Value: s.value, Source: cluster.FromTopic}}}}, nil
}

func (s *stand) Alter(changes []cluster.SettingChange) (cluster.ResourceErrors, error) {
	s.did, s.value = append(s.did, "write"), changes[0].Value
	return nil, nil
}

func (s *stand) run(t *testing.T) (l *ledger.Ledger, err error) {
	change := cluster.SettingChange{Resource: cluster.TopicResource("t"), Name: "retention.ms", Edit: cluster.Set, Value: "5"}
	l = ledger.Replay([]journal.Record{{Begin: &journal.Begin{Plan: &actions.Plan{Steps: actions.Steps{Settings: []cluster.SettingChange{change}}}}}})
	r := runner.Runner{
		Machine: machine.New(l, machine.Options{Interval: time.Second, Patience: time.Minute}), Ledger: l,
		World: s, Log: s, Lease: s, Inbox: s, Publish: func() {}, Heartbeat: time.Second,
	}
	return l, r.Run(t.Context())
}

func once(fault func() error) func() error {
	done := false
	return func() error {
		if done {
			return nil
		}
		done = true
		return fault()
	}
}

func TestRunner(t *testing.T) {
	errFull := errors.New("no space left on device")
	for name, c := range map[string]struct {
		stand stand
		did   string
		err   error
	}{
		"a write follows its record":     {did: "read sync write read sync"},
		"no write follows a failed sync": {stand{onSync: func(journal.Record) error { return errFull }}, "read sync", errFull},
		"a full disk at the last record is an error": {stand{onSync: func(last journal.Record) error {
			if last.End != nil {
				return errFull
			}
			return nil
		}}, "read sync write read sync", errFull},
		"no write follows the loss of the lease": {stand{onRenew: func() error { return journal.ErrLeaseLost }}, "read sync", journal.ErrLeaseLost},
		"nor a doubt about it":                   {stand{onRenew: once(func() error { return errors.New("stale file handle") })}, "read sync read sync write read sync", nil},
		"a process that stood still reads again": {stand{onRenew: once(func() error { time.Sleep(2 * runner.Silence); return nil })}, "read sync read sync write read sync", nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				_, err := c.stand.run(t)
				if did := strings.Join(c.stand.did, " "); did != c.did || !errors.Is(err, c.err) {
					t.Errorf("it did %q, and returned %v", did, err)
				}
			})
		})
	}
}

func TestOrderThatCouldNotBeReadIsTakenLater(t *testing.T) {
	fault := once(func() error { return errors.New("input/output error") })
	s := stand{orders: func() ([]journal.Order, error) {
		if err := fault(); err != nil {
			return nil, err
		}
		return []journal.Order{{Number: 1, Steering: journal.Steering{MaxMoves: cluster.Known(7)}}}, nil
	}}
	if l, err := s.run(t); err != nil || l.Pace.MaxMoves != 7 {
		t.Errorf("%v, with the pace %+v", err, l.Pace)
	}
}
