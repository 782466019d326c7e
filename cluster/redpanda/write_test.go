package redpanda_test

import (
	"slices"
	"testing"
	"time"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/standin"
)

func rateChange(edit cluster.Edit, value string) []cluster.SettingChange {
	return []cluster.SettingChange{{Resource: cluster.ClusterResource(), Name: cluster.RecoveryRateKey, Edit: edit, Value: value}}
}

func TestDrainAndUndrainMayBeRepeatedAtAnyOneAddress(t *testing.T) {
	widely(t, standin.Config{}, func(c *sim) {
		t, client, ctx := c.t, c.client(c.only(2)), c.t.Context()
		c.RefusePlacement("no room")
		_, err := client.DrainStatus(ctx, 4)
		wantError(t, err, cluster.ErrRejected, "not being decommissioned")
		wantError(t, client.Drain(ctx, 9), cluster.ErrNotFound, "broker 9")
		for range 2 {
			check(t, client.Drain(ctx, 4))
		}
		status, err := client.DrainStatus(ctx, 4)
		check(t, err)
		equal(t, "replicas left", status.ReplicasLeft, 4)
		for range 2 {
			check(t, client.Undrain(ctx, 4))
		}
		equal(t, "membership", c.Membership(4), "active")
	})
}

func TestDrainsStatusIsAskedOfTheController(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		client, started := c.client(), time.Now()
		check(c.t, client.Drain(c.t.Context(), 4))
		_, err := client.DrainStatus(c.t.Context(), 4)
		check(c.t, err)
		equal(c.t, "the wait", time.Since(started), 0)
	})
}

func TestDrainFailuresArePlainText(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		want := map[standin.Release]string{standin.Old: "orders:0", standin.New: "orders:0: no room"}[c.cfg.Release]
		c.RefusePlacement("no \x1b[31mroom")
		client := c.client()
		check(c.t, client.Drain(c.t.Context(), 4))
		status, err := client.DrainStatus(c.t.Context(), 4)
		check(c.t, err)
		if status.Finished || status.ReplicasLeft != 4 || len(status.Failures) != 4 || !slices.Contains(status.Failures, want) {
			c.t.Errorf("status = %+v", status)
		}
	})
}

func TestErrorsHaveTheirMeaning(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		t, client, ctx := c.t, c.client(), c.t.Context()
		wantError(t, client.TransferLeader(ctx, orders0, 3), cluster.ErrRejected, "not a voter")
		wantError(t, client.TransferLeader(ctx, cluster.PartitionID{Topic: "gone"}, 3), cluster.ErrNotFound, "gone:0")
		for _, name := range []string{"a/b/c", "a?", "../.."} {
			wantError(t, client.TransferLeader(ctx, cluster.PartitionID{Topic: name}, 3), cluster.ErrUnsupported, "never sends")
		}
		_, err := client.ElectPreferred(ctx, []cluster.PartitionID{orders0})
		wantError(t, err, cluster.ErrUnsupported, "")
		check(t, client.SetMaintenance(ctx, 1, true))
		wantError(t, client.SetMaintenance(ctx, 2, true), cluster.ErrRejected, "broker 2")
		c.LoseAnswers(1)
		wantError(t, c.client(c.only(2)).SetMaintenance(ctx, 1, false), cluster.ErrOutcomeUnknown, "broker 1")
		for _, id := range []int32{1, 2, 3} {
			c.Stop(id)
		}
		c.settle()
		wantError(t, client.Drain(ctx, 4), cluster.ErrNoController, "503")
	})
}

func TestHiddenPartitionsAreCancelledButNeverPlaced(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		t, client, ctx := c.t, c.client(), c.t.Context()
		failed, err := client.Reassign(ctx, []cluster.Assignment{{PartitionID: hidden0, Replicas: []cluster.BrokerID{1, 2, 3}}})
		check(t, err)
		wantError(t, failed[hidden0], cluster.ErrUnsupported, "only Redpanda itself")

		c.Set(cluster.RecoveryRateKey, int64(4))
		check(t, client.Drain(ctx, 4))
		time.Sleep(time.Second)
		both := []cluster.PartitionID{hidden0, orders0}
		failed, err = client.CancelMoves(ctx, both)
		check(t, err)
		equal(t, "failures", len(failed), 0)
		equal(t, "moving", c.read(client).Health().Partitions.Moving, cluster.Known(0))
		failed, err = client.CancelMoves(ctx, both)
		check(t, err)
		wantError(t, failed[hidden0], cluster.ErrNotMoving, "id_allocator")
	})
}

func TestForcedRecoveryTouchesOnlyWhatWasAskedAndHasASurvivor(t *testing.T) {
	onBothReleases(t, standin.Config{Nodes: 7, Controller: 3}, func(c *sim) {
		t, lone := c.t, cluster.PartitionID{Topic: "lone"}
		c.AddTopic("lone", mib, []int32{1})
		c.AddTopic("other", mib, []int32{1, 2, 3})
		c.Stop(1)
		c.Stop(2)
		c.settle()
		failed, err := c.client().ElectUnclean(t.Context(), []cluster.PartitionID{orders0, orders2, lone})
		check(t, err)
		equal(t, "failures", len(failed), 1)
		wantError(t, failed[lone], cluster.ErrNoCandidate, "lone:0")
		c.until("a leader", func() bool { return c.placement(orders0).Leader == 4 })
		equal(t, "a partition with a majority keeps its dead replica", slices.Contains(c.placement(orders2).Replicas, 1), true)
		equal(t, "leader of another topic", c.placement(cluster.PartitionID{Topic: "other"}).Leader, -1)
		equal(t, "leader without a survivor", c.placement(lone).Leader, -1)
	})
}

func TestRecoveryRateTellsAnOverrideFromTheDefault(t *testing.T) {
	widely(t, standin.Config{}, func(c *sim) {
		t, client := c.t, c.client()
		for _, step := range []struct {
			change []cluster.SettingChange
			fails  bool
			want   cluster.Maybe[string]
		}{
			{rateChange(cluster.Set, "1048576"), false, cluster.Known("1048576")},
			{rateChange(cluster.Set, "fast"), true, cluster.Known("1048576")},
			{rateChange(cluster.Delete, ""), false, cluster.Maybe[string]{}},
		} {
			failed, err := client.Alter(t.Context(), step.change)
			check(t, err)
			equal(t, "failed", len(failed) > 0, step.fails)
			described, err := client.Describe(t.Context(), []cluster.Resource{cluster.ClusterResource()}, cluster.RecoveryRateKey)
			check(t, err)
			check(t, described[0].Err)
			equal(t, "override", described[0].Override(cluster.RecoveryRateKey), step.want)
		}
	})
}

func TestReadOnlySendsNoChange(t *testing.T) {
	simulate(t, standin.Config{Controller: 3}, func(c *sim) {
		t, conn := c.t, c.connection()
		conn.ReadOnly = true
		client, ctx := c.clientOn(conn), t.Context()
		wantHealthy(t, c.read(client))
		c.Stop(1)
		c.Stop(2)
		c.settle()
		_, rate := client.Alter(ctx, rateChange(cluster.Set, "1"))
		_, recovery := client.ElectUnclean(ctx, []cluster.PartitionID{orders0})
		cancels, _ := client.CancelMoves(ctx, []cluster.PartitionID{hidden0})
		for _, err := range []error{
			client.Drain(ctx, 4), client.Undrain(ctx, 4), client.TransferLeader(ctx, orders0, 2), client.Rebalance(ctx),
			client.SetMaintenance(ctx, 1, true), client.SetMaintenance(ctx, 1, false), rate, recovery, cancels[hidden0],
		} {
			wantError(t, err, cluster.ErrReadOnly, "was not sent")
		}
		equal(t, "changes", len(c.Changes()), 0)
	})
}
