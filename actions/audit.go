package actions

import (
	"cmp"
	"slices"
	"strings"

	"ballast/cluster"
)

// Severity is how much a finding matters.
type Severity string

// Danger means that one ordinary failure loses data or stops service, or that harm is already near.
const (
	Danger  Severity = "danger"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Finding is a weakness in how a cluster is set up, with its fix.
type Finding struct {
	Name        string   `json:"name"` // stable, for scripts: "rf-1"
	Severity    Severity `json:"severity"`
	Summary     string   `json:"summary"`
	AtFault     []string `json:"at_fault,omitempty"`
	Consequence string   `json:"consequence"` // what can go wrong
	Fix         string   `json:"fix"`
	// Requests make the fix, one after another, where ballast can; Request is the first of them. Command does the
	// same from a shell, a command a line.
	Request  *Request  `json:"request,omitempty"`
	Requests []Request `json:"requests,omitempty"`
	Command  string    `json:"command,omitempty"`
}

// AuditQuery is what Audit reads.
func AuditQuery() cluster.Query { return cluster.Query{Want: forCopying | cluster.Eligible} }

// Dangerous reports whether any finding is of severity Danger.
func Dangerous(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Danger })
}

// Audit lists the cluster's weaknesses, the worst first. What could not be checked is a finding too.
func Audit(s *cluster.Snapshot, h History) []Finding { return newAuditor(h.Mark(s), h).run() }

// QuickAudit is Audit for a summary that shows no fixes. It saves trying them, which takes seconds on a large cluster.
func QuickAudit(s *cluster.Snapshot, h History) []Finding {
	a := newAuditor(h.Mark(s), h)
	a.quick = true
	return a.run()
}

func (a *auditor) run() []Finding {
	s := a.s
	a.quorum()
	a.replication()
	if !s.MovesUnknown { // else a move's widened list would pass for the partition's own
		a.mixedRF()
		a.crowding()
		a.rackLoss()
	}
	if s.Can(cluster.ISRReplication) {
		a.minISR()
		a.uncleanElection()
	}
	if s.Can(cluster.BrokerSettings) {
		a.throttles()
	}
	a.racks()
	a.fullDisks()
	a.fullDirs()
	a.failedDirs()
	a.lostReplicas()
	a.skew()
	a.membership()
	a.unrestored()
	a.undriven()
	a.damaged()
	a.unchecked()
	order := []Severity{Danger, Warning, Info}
	slices.SortStableFunc(a.findings, func(x, y Finding) int { return slices.Index(order, x.Severity) - slices.Index(order, y.Severity) })
	return a.findings
}

type auditor struct {
	s            *cluster.Snapshot
	h            History
	loads        cluster.Loads
	rfs          []rfRange // of each topic
	quick        bool
	findings     []Finding
	rebalanced   map[string]*auditor // the cluster after a rebalance, by that command
	blocksWrites bool                // that rebalance would stop writes, unless it lowered the min ISR
}

type rfRange struct{ lowest, highest int }

func newAuditor(s *cluster.Snapshot, h History) *auditor {
	rfs := make([]rfRange, len(s.Topics))
	for i := range s.Topics {
		rfs[i].lowest, rfs[i].highest = s.Topics[i].RFRange()
	}
	return &auditor{s: s, h: h, loads: s.Loads(), rfs: rfs, findings: []Finding{}, rebalanced: map[string]*auditor{}}
}

// add lists a finding with the requests that fix it. One that is nil leaves the finding without any.
func (a *auditor) add(f Finding, fix ...*Request) {
	if !slices.Contains(fix, nil) {
		var lines []string
		for _, r := range fix {
			r.Pace = DefaultPace()
			f.Requests, lines = append(f.Requests, *r), append(lines, a.h.Target.commandsFor(*r)...)
		}
		if len(fix) > 0 {
			f.Request, f.Command = fix[0], cmp.Or(f.Command, strings.Join(lines, "\n"))
		}
	}
	a.findings = append(a.findings, f)
}

func (a *auditor) topicsWhere(test func(t *cluster.Topic, lowestRF, highestRF int) bool) []*cluster.Topic {
	var topics []*cluster.Topic
	for i := range a.s.Topics {
		if t, rf := &a.s.Topics[i], a.rfs[i]; rf.highest > 0 && test(t, rf.lowest, rf.highest) {
			topics = append(topics, t)
		}
	}
	return topics
}

func (a *auditor) describe(topics []*cluster.Topic) []string {
	names := make([]string, len(topics))
	for i, t := range topics {
		names[i] = describeReplication(a.s, t)
	}
	return names
}

// unchecked keeps a clean audit from hiding what it could not see.
func (a *auditor) unchecked() {
	var missing []string
	if a.s.Can(cluster.ISRReplication) && slices.ContainsFunc(a.s.Topics, func(t cluster.Topic) bool { return !t.MinISR.Known }) {
		missing = append(missing, "topic settings")
	}
	if len(brokersWhere(a.s, func(b *cluster.Broker) bool { return b.Alive && !b.DiskShare(a.loads[b.ID]).Known })) > 0 {
		missing = append(missing, "disk space")
	}
	if a.s.MovesUnknown {
		missing = append(missing, "mixed RF", "rack spread")
	}
	if a.s.MovesUnknown || a.s.Gap(cluster.Throttles) != nil {
		missing = append(missing, "throttles")
	}
	if !a.s.Controller.Known && !a.s.ControllerAssumed {
		missing = append(missing, "the controller quorum")
	}
	if hidesTopics(a.s) {
		missing = append(missing, "topics that this user cannot see")
	}
	if len(missing) == 0 {
		return
	}
	f := Finding{Name: "unchecked", Severity: Info, Summary: "Some things could not be checked.", AtFault: missing,
		Consequence: "The audit cannot list risks in what it could not check.", Fix: "Audit a live cluster, as a user with Describe and DescribeConfigs on it and on every topic."}
	if len(a.s.Gaps) == 0 && slices.Equal(missing, []string{"disk space"}) {
		f.Fix = "Watch the disks on the brokers' hosts. Kafka before 3.3 does not report disk sizes, so its snapshots lack them too."
	} else if len(a.s.Gaps) > 0 {
		f.Severity, f.Fix = Warning, sentence(a.s.Gaps[0].Reason)+" Audit again once that is fixed."
	}
	a.add(f)
}
