package kafka_test

import (
	"testing"

	"ballast/cluster"
	"ballast/cluster/clustertest"
	"ballast/cluster/kafka"
	"ballast/cluster/profile"
)

func TestAMarkerLastsUntilItIsRemoved(t *testing.T) {
	c := clustertest.Shared(t)
	open := func() *kafka.Client {
		client, err := kafka.New(profile.Plaintext("test", c.Bootstrap()...))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(client.Close)
		return client
	}
	placer, other := open(), open()
	marker, err := placer.MarkProcess(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(when string, client *kafka.Client, id cluster.BrokerID, want cluster.Sighting) {
		t.Helper()
		if got, err := client.FindMarker(t.Context(), id, marker); err != nil || got != want {
			t.Errorf("%s: got %+v and %v, want %+v", when, got, err, want)
		}
	}
	expect("at once", placer, 1, cluster.Sighting{Found: true})
	expect("over another connection", other, 1, cluster.Sighting{Found: true, Reconnected: true})
	expect("on another broker", placer, 2, cluster.Sighting{Reconnected: true})
	if err := other.RemoveMarker(t.Context(), 1, marker); err != nil {
		t.Fatal(err)
	}
	expect("once it is removed", placer, 1, cluster.Sighting{})
}
