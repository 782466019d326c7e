package redpanda_test

import (
	"context"
	"encoding/pem"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/standin"
)

func TestUnusableAdminAPILeavesHealthUnknown(t *testing.T) {
	simulate(t, standin.Config{Auth: true}, func(c *sim) {
		t := c.t
		other, stopped, hung := c.neighbour(standin.Config{ID: "staging"}), c.neighbour(standin.Config{Nodes: 1}), c.neighbour(standin.Config{Nodes: 1})
		stopped.Stop(1)
		hung.Hang(1)
		for words, pairs := range map[string][]string{
			"--admin-api 127.0.0.1:9644":          {"admin.hosts="},
			"check admin.username":                {"admin.username=admin", "admin.password=wrong-secret"},
			"takes no bearer token":               {"admin.token=" + standin.Token},
			"belongs to cluster redpanda.staging": {"admin.hosts=" + other.AdminURLs()[0]},
			"no answer from the Admin API at":     {"admin.hosts=" + stopped.AdminURLs()[0]},
			"within the limit of 6s":              {"admin.hosts=" + hung.AdminURLs()[0]},
			"does not speak TLS":                  {strings.Replace(c.only(1), "http", "https", 1)},
		} {
			s := c.read(c.client(pairs...))
			if gap := s.Gap(cluster.Members); gap == nil || !strings.Contains(gap.Reason, words) || strings.Contains(gap.Reason, "secret") {
				t.Errorf("gap = %+v, want %q", gap, words)
			}
			equal(t, words+": can use the Admin API", s.Can(cluster.AdminAPI) || s.Can(cluster.Electing), false)
			equal(t, words+": health known", s.Health().Healthy.Known, false)
			equal(t, words+": partitions", s.PartitionCount(), 3)
		}
	})
}

func TestPlainUserOverTLSMayLookButNotChange(t *testing.T) {
	simulate(t, standin.Config{Auth: true, TLS: true}, func(c *sim) {
		t, ca := c.t, c.t.TempDir()+"/ca.pem"
		check(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate()}), 0o600))
		client := c.client(append(login("reader"), "admin.ssl.ca.location="+ca)...)
		s := c.read(client)
		wantHealthy(t, s)
		equal(t, "rack awareness known", s.RackAware.Known, false)
		if gap := s.Gap(cluster.Everything); gap == nil || !gap.Denied {
			t.Errorf("gap = %+v, want a denial", gap)
		}
		wantError(t, client.Drain(t.Context(), 4), cluster.ErrDenied, "superusers")
		wantError(t, c.client().Drain(t.Context(), 4), cluster.ErrUnreachable, "trust store")
	})
}

func TestBearerTokenIsSentOnlyWhereItIsTaken(t *testing.T) {
	for name, cfg := range map[string]standin.Config{"no login": {}, "OIDC": {Auth: true, OIDC: true}} {
		t.Run(name, func(t *testing.T) {
			simulate(t, cfg, func(c *sim) {
				client := c.client("admin.token=" + standin.Token)
				wantHealthy(c.t, c.read(client))
				check(c.t, client.Drain(c.t.Context(), 4))
			})
		})
	}
}

// slowConn delays what it sends by a round trip.
type slowConn struct {
	net.Conn
	delay time.Duration
}

func (c slowConn) Write(p []byte) (int, error) {
	time.Sleep(c.delay)
	return c.Conn.Write(p)
}

func TestRejectedSettingDoesNotCostTheBearerToken(t *testing.T) {
	simulate(t, standin.Config{Auth: true, OIDC: true}, func(c *sim) {
		client := c.client("admin.token=" + standin.Token)
		c.Fail("PUT /v1/cluster_config", 400)
		failed, err := client.Alter(c.t.Context(), []cluster.SettingChange{{Resource: cluster.ClusterResource(), Name: cluster.RecoveryRateKey, Edit: cluster.Set, Value: "1"}})
		check(c.t, err)
		wantError(c.t, failed[cluster.ClusterResource()], cluster.ErrRejected, "400")
		wantHealthy(c.t, c.read(client))
	})
}

func TestTimeLimitsFollowTheLinkAndTheTimeout(t *testing.T) {
	for name, tc := range map[string]struct {
		roundTrip, timeout time.Duration
		healthy            cluster.Maybe[bool]
	}{
		"a distant cluster":        {roundTrip: 700 * time.Millisecond, healthy: cluster.Known(true)},
		"too slow for the default": {roundTrip: 8 * time.Second},
		"with a longer timeout":    {8 * time.Second, 30 * time.Second, cluster.Known(true)},
		"with a shorter timeout":   {roundTrip: 2 * time.Second, timeout: time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, standin.Config{Controller: 3}, func(c *sim) {
				conn := c.connection()
				conn.Timeout = tc.timeout
				conn.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
					opened, err := c.network.Dial(ctx, network, address)
					if err != nil || slices.Contains(c.Bootstrap(), address) {
						return opened, err
					}
					return slowConn{opened, tc.roundTrip}, nil
				}
				equal(c.t, "healthy", c.read(c.clientOn(conn)).Health().Healthy, tc.healthy)
			})
		})
	}
}

func TestRemovedBrokerIsNoLongerAsked(t *testing.T) {
	for name, tc := range map[string]struct {
		user      string
		hostnames bool
	}{"superuser": {"admin", false}, "plain user": {"reader", true}, "plain user behind tunnels": {"reader", false}} {
		t.Run(name, func(t *testing.T) {
			widely(t, standin.Config{Auth: true, Hostnames: tc.hostnames}, func(c *sim) {
				t, client := c.t, c.client(login(tc.user)...)
				s := c.read(client)
				check(t, c.client(login("admin")...).Drain(t.Context(), 1)) // the first address of both APIs
				c.until("the removal", func() bool { return c.Membership(1) == "removed" })
				c.AddTopic("later", mib, []int32{2, 3, 4})
				c.Stop(5)
				c.settle()
				s = c.query(client, cluster.Query{Want: poll, Previous: s})
				before := len(c.Calls())
				s = c.query(client, cluster.Query{Want: poll, Previous: s})
				if i := slices.IndexFunc(c.Calls()[before:], func(call standin.Call) bool { return call.Node == 1 && strings.Contains(call.What, "health") }); i >= 0 {
					t.Errorf("broker 1 was asked %v", c.Calls()[before+i])
				}
				for _, s := range []*cluster.Snapshot{s, c.read(c.client(login(tc.user)...))} {
					equal(t, "broker 1", s.Broker(1), nil)
					equal(t, "has the later topic", s.Topic("later") != nil, true)
					wantFault(t, s, "1 broker down")
				}
			})
		})
	}
}

func TestOnlyAddressIsOfARemovedBroker(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		t, client := c.t, c.client(c.only(4))
		check(t, client.Drain(t.Context(), 4))
		c.until("the removal", func() bool { return c.Membership(4) == "removed" })
		c.settle()
		status, err := client.DrainStatus(t.Context(), 4)
		check(t, err)
		equal(t, "finished", status.Finished, true)
		s := c.read(client)
		equal(t, "health known", s.Health().Healthy.Known, false)
		equal(t, "names the remedy", strings.Contains(s.Lacks[cluster.AdminAPI], "give another broker's address"), true)
	})
}

func TestRedirectGoesStraightToTheLeaderWithCredentials(t *testing.T) {
	simulate(t, standin.Config{Auth: true}, func(c *sim) {
		check(c.t, c.client(login("admin")...).TransferLeader(c.t.Context(), orders2, 5))
		equal(c.t, "leader", c.placement(orders2).Leader, 5)
		equal(c.t, "attempts", len(c.Changes()), 2)
	})
}

func TestRedirectNeverLeavesTheConfiguredAddresses(t *testing.T) {
	const elsewhere = "127.0.0.1:1"
	simulate(t, standin.Config{RedirectTo: elsewhere}, func(c *sim) {
		t, conn := c.t, c.connection(c.only(1))
		conn.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			equal(t, "the redirect was followed", address == elsewhere, false)
			return c.network.Dial(ctx, network, address)
		}
		wantError(t, c.clientOn(conn).TransferLeader(t.Context(), orders2, 5), cluster.ErrRejected, elsewhere+", which is not a configured address")
		check(t, c.client().TransferLeader(t.Context(), orders2, 5))
		equal(t, "leader", c.placement(orders2).Leader, 5)
	})
}

func TestAnotherClustersAdminAPIGetsNoChange(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		other := c.neighbour(standin.Config{ID: "staging"})
		wantError(c.t, c.client("admin.hosts="+other.AdminURLs()[0]).Drain(c.t.Context(), 4), cluster.ErrRejected, "redpanda.staging")
		equal(c.t, "changes", len(other.Changes()), 0)
	})
}

func TestRefusalAtTheNextAddressDoesNotHideALostAnswer(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		other := c.neighbour(standin.Config{ID: "staging"})
		client := c.client(c.only(1) + "," + other.AdminURLs()[0])
		c.LoseAnswers(1)
		wantError(c.t, client.Drain(c.t.Context(), 4), cluster.ErrOutcomeUnknown, "redpanda.staging")
		equal(c.t, "membership", c.Membership(4), "draining")
	})
}
