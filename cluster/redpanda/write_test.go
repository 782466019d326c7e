package redpanda_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/standin"
)

func rateChange(edit cluster.Edit, value string) []cluster.SettingChange {
	return []cluster.SettingChange{{Resource: cluster.ClusterResource(), Name: cluster.RecoveryRateKey, Edit: edit, Value: value}}
}

func TestDrainAndUndrainMayBeRepeated(t *testing.T) {
	c := start(t, standin.Config{})
	client, ctx := clientOf(t, connection(t, c)), t.Context()
	_, err := client.DrainStatus(ctx, 4)
	wantError(t, err, cluster.ErrRejected, "not being decommissioned")
	wantError(t, client.Drain(ctx, 9), cluster.ErrNotFound, "broker 9")
	for range 2 {
		check(t, client.Drain(ctx, 4))
		equal(t, "membership", read(t, client).Broker(4).Membership, cluster.Draining)
	}
	for range 2 {
		check(t, client.Undrain(ctx, 4))
		equal(t, "membership", read(t, client).Broker(4).Membership, cluster.Active)
	}
}

func TestDrainFailuresArePlainText(t *testing.T) {
	for want, sparse := range map[string]bool{"orders:0: no room": false, "orders:0": true} {
		t.Run(want, func(t *testing.T) {
			c := start(t, standin.Config{Sparse: sparse})
			c.RefusePlacement("no \x1b[31mroom")
			client := clientOf(t, connection(t, c))
			check(t, client.Drain(t.Context(), 4))
			status, err := client.DrainStatus(t.Context(), 4)
			check(t, err)
			if status.Finished || status.ReplicasLeft != 4 || len(status.Failures) != 4 || !slices.Contains(status.Failures, want) {
				t.Errorf("status = %+v", status)
			}
		})
	}
}

func TestRedirectGoesStraightToTheLeaderWithCredentials(t *testing.T) {
	c := start(t, standin.Config{Auth: true})
	check(t, clientOf(t, connection(t, c, login("admin")...)).TransferLeader(t.Context(), cluster.PartitionID{Topic: "orders", Partition: 2}, 5))
	equal(t, "leader", c.Placements()["kafka/orders/2"].Leader, 5)
	equal(t, "attempts", len(c.Changes()), 2)
}

func TestRedirectNeverLeavesTheConfiguredAddresses(t *testing.T) {
	stranger := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	t.Cleanup(stranger.Close)
	elsewhere := stranger.Listener.Addr().String()
	c := start(t, standin.Config{RedirectTo: elsewhere})
	led := cluster.PartitionID{Topic: "orders", Partition: 2}

	one := clientOf(t, connection(t, c, "admin.hosts="+c.AdminURLs()[0]))
	wantError(t, one.TransferLeader(t.Context(), led, 5), cluster.ErrRejected, elsewhere+", which is not a configured address")
	check(t, clientOf(t, connection(t, c)).TransferLeader(t.Context(), led, 5))
	equal(t, "leader", c.Placements()["kafka/orders/2"].Leader, 5)
}

func TestErrorsHaveTheirMeaning(t *testing.T) {
	c := start(t, standin.Config{})
	client, ctx := clientOf(t, connection(t, c)), t.Context()
	wantError(t, client.TransferLeader(ctx, orders0, 3), cluster.ErrRejected, "not a voter")
	wantError(t, client.TransferLeader(ctx, cluster.PartitionID{Topic: "gone"}, 3), cluster.ErrNotFound, "gone:0")
	wantError(t, client.TransferLeader(ctx, cluster.PartitionID{Topic: "a/b/c?"}, 3), cluster.ErrUnsupported, "never sends")
	_, err := client.ElectPreferred(ctx, []cluster.PartitionID{orders0})
	wantError(t, err, cluster.ErrUnsupported, "")
	check(t, client.SetMaintenance(ctx, 1, true))
	wantError(t, client.SetMaintenance(ctx, 2, true), cluster.ErrRejected, "broker 2")
	for _, id := range []int32{1, 2, 3} {
		c.Stop(id)
	}
	wantError(t, client.Drain(ctx, 4), cluster.ErrNoController, "503")
}

func TestAnotherClustersAdminAPIGetsNoChange(t *testing.T) {
	c := start(t, standin.Config{})
	other := standin.Start(t, standin.Config{ID: "staging"})
	client := clientOf(t, connection(t, c, "admin.hosts="+other.AdminURLs()[0]))
	wantError(t, client.Drain(t.Context(), 4), cluster.ErrRejected, "redpanda.staging")
	equal(t, "changes", len(other.Changes()), 0)
}

func TestHiddenPartitionsAreCancelledButNeverPlaced(t *testing.T) {
	c := start(t, standin.Config{})
	client, ctx := clientOf(t, connection(t, c)), t.Context()
	hidden := cluster.PartitionID{Topic: "kafka_internal/id_allocator"}
	failed, err := client.Reassign(ctx, []cluster.Assignment{{PartitionID: hidden, Replicas: []cluster.BrokerID{1, 2, 3}}})
	check(t, err)
	wantError(t, failed[hidden], cluster.ErrUnsupported, "only Redpanda itself")

	check(t, client.Drain(ctx, 4))
	c.Step()
	both := []cluster.PartitionID{hidden, orders0}
	failed, err = client.CancelMoves(ctx, both)
	check(t, err)
	equal(t, "failures", len(failed), 0)
	equal(t, "moving", read(t, client).Health().Partitions.Moving, cluster.Known(0))
	failed, err = client.CancelMoves(ctx, both)
	check(t, err)
	wantError(t, failed[hidden], cluster.ErrNotMoving, "id_allocator")
}

func TestRecoveryRateTellsAnOverrideFromTheDefault(t *testing.T) {
	c := start(t, standin.Config{})
	client := clientOf(t, connection(t, c))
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
}

func TestReadOnlySendsNoChange(t *testing.T) {
	c := start(t, standin.Config{})
	conn := connection(t, c)
	conn.ReadOnly = true
	client, ctx := clientOf(t, conn), t.Context()
	equal(t, "healthy", read(t, client).Health().Healthy, cluster.Known(true))
	hidden := cluster.PartitionID{Topic: "kafka_internal/id_allocator"}
	_, rate := client.Alter(ctx, rateChange(cluster.Set, "1"))
	cancels, _ := client.CancelMoves(ctx, []cluster.PartitionID{hidden})
	for _, err := range []error{
		client.Drain(ctx, 4), client.Undrain(ctx, 4), client.TransferLeader(ctx, orders0, 2),
		client.SetMaintenance(ctx, 1, true), client.SetMaintenance(ctx, 1, false), rate, cancels[hidden],
	} {
		wantError(t, err, cluster.ErrReadOnly, "was not sent")
	}
	equal(t, "changes", len(c.Changes()), 0)
}
