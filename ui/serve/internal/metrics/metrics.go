// Package metrics exports the poller's latest view to Prometheus. A scrape sends nothing to the cluster. What is
// unknown is left out, never zero, and the number of series grows with brokers, never with partitions.
package metrics

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/watch"
)

// maxJobs bounds the jobs that get series of their own.
const maxJobs = 10

// Journals lists a cluster's jobs, the newest first.
type Journals interface {
	Jobs(ctx context.Context) ([]*job.Status, error)
}

// Exporter is safe for concurrent use.
type Exporter struct {
	journals Journals
	view     atomic.Pointer[watch.View]
}

// New returns an exporter that has no view yet.
func New(journals Journals) *Exporter {
	e := &Exporter{journals: journals}
	e.Show(&watch.View{})
	return e
}

// Show replaces the view.
func (e *Exporter) Show(view *watch.View) { e.view.Store(view) }

// Handler serves scrapes.
func (e *Exporter) Handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(e)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8})
}

// Describe announces nothing, since the set of metrics depends on what is known.
func (*Exporter) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (e *Exporter) Collect(metrics chan<- prometheus.Metric) {
	out, view, now := scrape(metrics), e.view.Load(), time.Now()
	stale := view.Stale(now)
	out.gauge(up, oneIf(!stale))
	if view.Snapshot == nil {
		return
	}
	if taken := view.Snapshot.TakenAt; !taken.IsZero() {
		out.gauge(snapshotAge, now.Sub(taken).Seconds())
	}
	out.gauge(clusterInfo, 1, view.Snapshot.ClusterID, view.Snapshot.Product())
	// Where the ISR cannot be seen, neither can its changes.
	if view.Snapshot.Can(cluster.ISRReplication) || view.Snapshot.Can(cluster.AdminAPI) {
		out.send(shrinks, prometheus.CounterValue, float64(view.Shrinks))
		out.send(expands, prometheus.CounterValue, float64(view.Expands))
	}
	if statuses, err := e.journals.Jobs(context.Background()); err == nil {
		out.jobs(statuses)
	}
	if !stale {
		out.health(view)
		out.brokers(view)
		out.quorum(view.Snapshot)
		out.disks(view.Snapshot)
		out.lag(view)
		out.traffic(view)
	}
}

// scrape is one answer in the making.
type scrape chan<- prometheus.Metric

func (s scrape) send(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
	for i := range labels {
		labels[i] = strings.ToValidUTF8(labels[i], "?")
	}
	s <- prometheus.MustNewConstMetric(desc, kind, value, labels...)
}

func (s scrape) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s.send(desc, prometheus.GaugeValue, value, labels...)
}

func ifKnown[T int | int64 | float64](s scrape, desc *prometheus.Desc, value cluster.Maybe[T], labels ...string) {
	if value.Known {
		s.gauge(desc, float64(value.Value), labels...)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (s scrape) health(view *watch.View) {
	h := view.Health
	if h.Healthy.Known {
		s.gauge(healthy, oneIf(h.Healthy.Value))
	}
	if h.Controller.Known {
		s.gauge(controller, oneIf(h.Controller.Value != cluster.NoBroker))
	}
	for _, v := range view.Snapshot.Voters {
		s.gauge(voterUp, oneIf(v.Alive), v.ID.String())
	}
	ifKnown(s, writeRate, view.WriteRate)
	s.gauge(partitions, float64(h.Partitions.Total))
	for state, desc := range inState {
		ifKnown(s, desc, h.Partitions.Of(state))
	}
}

func (s scrape) brokers(view *watch.View) {
	s.gauge(brokersUp, float64(view.Health.Brokers.Alive))
	s.gauge(brokersDown, float64(view.Health.Brokers.Down))
	for i := range view.Snapshot.Brokers {
		b := &view.Snapshot.Brokers[i]
		if id, load := b.ID.String(), view.Loads[b.ID]; !b.Retired(load) {
			s.gauge(brokerUp, oneIf(b.Alive), id, b.Rack)
			if b.Alive {
				s.gauge(brokerAnswers, oneIf(b.Unreachable == ""), id)
				s.gauge(brokerDemoted, oneIf(b.Demoted), id)
			}
			if b.OfflineDirs > 0 || slices.ContainsFunc(view.Snapshot.LogDirs, func(dir cluster.LogDir) bool { return dir.Broker == b.ID }) {
				s.gauge(failedDirs, float64(b.OfflineDirs), id)
			}
			s.gauge(replicas, float64(load.Replicas), id)
			s.gauge(leaders, float64(load.Leaders), id)
			ifKnown(s, diskUsed, b.DiskShare(load), id)
		}
	}
}

func (s scrape) jobs(statuses []*job.Status) {
	counts := map[job.State]int{job.Running: 0, job.Paused: 0, job.Cancelling: 0, job.Interrupted: 0}
	shown := 0
	for _, status := range statuses {
		if status.State.Ended() {
			continue
		}
		counts[status.State]++
		if shown++; shown <= maxJobs {
			s.job(status)
		}
	}
	for state, count := range counts {
		s.gauge(jobsUnfinished, float64(count), string(state))
	}
}

func (s scrape) job(status *job.Status) {
	labels := []string{status.ID, string(status.Kind)}
	s.gauge(jobProgress, status.Share(), labels...)
	ifKnown(s, jobCopied, status.Copied, labels...)
	ifKnown(s, jobSize, status.Total, labels...)
	if status.State == job.Interrupted {
		return // nobody is measuring
	}
	if status.Left.Known {
		s.gauge(jobLeft, status.Left.Value.Seconds(), labels...)
	}
	stalled := 0
	for _, stall := range status.Stalls {
		stalled += stall.Count
	}
	s.gauge(jobStalled, float64(stalled), labels...)
}
