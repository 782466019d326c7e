package session

import (
	"context"
	"errors"
	"strings"
	"testing"

	"ballast/actions"
	"ballast/broker"
	"ballast/cluster"
	"ballast/cluster/profile"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestASettingIsNotOverwrittenUnseen(t *testing.T) {
	brokers := must(broker.Start(broker.Config{Nodes: broker.Nodes(1)}))
	defer brokers.Close()
	s := must(Open(profile.Plaintext("test", brokers.Addrs()...), Options{StateDir: t.TempDir()}))
	defer s.Close()
	ctx := t.Context()
	setRate := func(rate string) *actions.Plan {
		change := cluster.SettingChange{Resource: cluster.BrokerResource(1), Name: cluster.LeaderRateKey, Edit: cluster.Set, Value: rate}
		return must(s.Prepare(ctx, actions.Request{Kind: actions.Configure, Settings: []cluster.SettingChange{change}, Pace: actions.DefaultPace()}))
	}
	requireChange := func(err error, text string) {
		t.Helper()
		if _, changed := errors.AsType[*PlanChangedError](err); !changed || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want a change with %q", err, text)
		}
	}

	reviewed := setRate("7")
	if err := must(s.Start(ctx, setRate("5"))).Err(); err != nil {
		t.Fatal(err)
	}
	_, err := s.Start(ctx, reviewed)
	requireChange(err, "and is now 5")

	reviewed = setRate("9")
	saved := &actions.SavedPlan{Plan: reviewed, Brokers: reviewed.Brokers}
	s.describe = func(context.Context, []cluster.Resource, ...string) ([]cluster.Described, error) {
		return nil, cluster.ErrUnreachable
	}
	_, err = s.Recheck(ctx, saved)
	requireChange(err, "cannot be read now")
	_, err = s.Start(ctx, reviewed)
	requireChange(err, "cannot be read now")

	s.describe = nil // as for a snapshot from a file
	if _, err := s.Recheck(ctx, saved); err != nil {
		t.Fatalf("a rehearsal fails with %v", err)
	}
}
