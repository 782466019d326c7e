package redpanda_test

import (
	"errors"
	"strings"
	"testing"

	"ballast/cluster"
	"ballast/cluster/kafka"
	"ballast/cluster/profile"
	"ballast/cluster/redpanda"
	"ballast/cluster/redpanda/internal/standin"
)

const mib = 1 << 20

var orders0 = cluster.PartitionID{Topic: "orders"}

// start runs a stand-in with a topic that has a replica of every partition on broker 4, which leads the last.
func start(t *testing.T, cfg standin.Config) *standin.Cluster {
	t.Parallel()
	c := standin.Start(t, cfg)
	c.AddTopic("orders", 400*mib, []int32{1, 2, 4}, []int32{2, 3, 4}, []int32{4, 5, 1})
	return c
}

// connection reaches a stand-in through all of its Admin API addresses, unless a later pair says otherwise.
func connection(t *testing.T, c *standin.Cluster, pairs ...string) *profile.Connection {
	t.Helper()
	conn, err := profile.Resolve(profile.Sources{
		Bootstrap: strings.Join(c.Bootstrap(), ","),
		Pairs:     append([]string{"admin.hosts=" + strings.Join(c.AdminURLs(), ",")}, pairs...),
		Store:     profile.Store{Path: t.TempDir() + "/none.yaml"},
	})
	check(t, err)
	return conn
}

func login(user string) []string {
	return []string{"admin.username=" + user, "admin.password=" + standin.Password}
}

func clientOf(t *testing.T, conn *profile.Connection) *redpanda.Client {
	t.Helper()
	wire, err := kafka.New(conn)
	check(t, err)
	client := redpanda.New(wire, redpanda.Options{Admin: conn.Admin, ReadOnly: conn.ReadOnly})
	t.Cleanup(func() {
		client.Close()
		wire.Close()
	})
	return client
}

func read(t *testing.T, client *redpanda.Client) *cluster.Snapshot {
	t.Helper()
	s, err := client.Read(t.Context(), cluster.Query{Want: cluster.Everything})
	check(t, err)
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, sentinel error, words string) {
	t.Helper()
	if !errors.Is(err, sentinel) || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want %q with %q", err, sentinel, words)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}
