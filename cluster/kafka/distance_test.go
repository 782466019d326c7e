package kafka_test

import (
	"encoding/json"
	"flag"
	"math"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/clustertest"
)

var givenProgram = flag.String("ballast", "", "the program to run over a slow link, in place of one built from this tree")

// remote is the real program, and a link on loopback between it and a cluster.
type remote struct {
	*link
	t       testing.TB
	program string
	flags   []string
}

func newRemote(t testing.TB) *remote {
	c := clustertest.Shared(t)
	c.Topic(t, [][]int32{{1, 2, 3}, {4, 5, 1}})
	r := &remote{link: newLink(t, net.Listen, new(net.Dialer).DialContext, c.Bootstrap()), t: t, program: *givenProgram}
	if r.program == "" {
		r.program = filepath.Join(t.TempDir(), "ballast")
		if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", r.program, "ballast").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	var routes []string
	for advertised, proxy := range r.routes {
		routes = append(routes, advertised+"="+proxy)
	}
	r.flags = []string{"-b", c.Addr(1), "-X", "ballast.address.map=" + strings.Join(routes, ","), "--state-dir", t.TempDir()}
	return r
}

func (r *remote) run(args ...string) (string, error) {
	return clustertest.Output(clustertest.Command(r.t, r.program, append(args, r.flags...)...))
}

func (r *remote) healthy() cluster.Maybe[bool] {
	r.t.Helper()
	output, err := r.run("status", "-o", "json")
	var status struct{ Healthy cluster.Maybe[bool] }
	if json.Unmarshal([]byte(output), &status) != nil {
		r.t.Fatalf("status printed %q: %v", output, err)
	}
	r.t.Logf("healthy: %v, error: %v", status.Healthy, err)
	return status.Healthy
}

func TestStatusOverABadLink(t *testing.T) {
	clustertest.RequireReal(t)
	r := newRemote(t)
	clustertest.Eventually(t, "health", func() error { _, err := r.run("status"); return err })

	if r.set(conditions{roundTrip: time.Second}); r.healthy() != cluster.Known(true) {
		t.Error("not healthy at a round trip of 1 s")
	}
	for _, first := range []kmsg.Key{kmsg.ApiVersions, kmsg.DescribeQuorum, kmsg.DescribeConfigs} {
		r.set(conditions{fate: func(_ string, key kmsg.Key) fate {
			if key == first {
				r.set(conditions{stallTo: time.Now().Add(5 * time.Second)})
			}
			return delivered
		}})
		if r.healthy() == cluster.Known(false) {
			t.Errorf("unhealthy across a stall that begins with %s", first.Name())
		}
	}
}

// BenchmarkRoundTrips counts the round trips that whole commands wait for, TCP's handshake included. It takes the lowest
// of three runs, whatever b.N is.
func BenchmarkRoundTrips(b *testing.B) {
	r := newRemote(b)
	for command, most := range map[string]int{"status": 7, "decommission 5 --dry-run": 8, "partitions --under-replicated": 7} {
		args, trips := strings.Fields(command), math.MaxInt
		for range 3 {
			r.set(conditions{roundTrip: 400 * time.Millisecond})
			if _, err := r.run(args...); err != nil {
				b.Fatal(err)
			}
			trips = min(trips, r.reached(0))
		}
		b.Logf("%s: %d round trips", command, trips)
		if b.ReportMetric(float64(trips), args[0]+"-trips"); trips > most {
			b.Errorf("%s may take %d", command, most)
		}
	}
}
