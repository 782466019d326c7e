package report

import (
	"fmt"
	"slices"
	"strings"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

// carrying is what a broker or a rack holds, and what stopping it would do.
type carrying struct {
	Replicas   int                  `json:"replicas"`
	Leaders    int                  `json:"leaders"`
	OutOfSync  int                  `json:"out_of_sync"`
	Bytes      cluster.Maybe[int64] `json:"bytes"`
	SafeToStop cluster.Maybe[bool]  `json:"safe_to_stop"`
	flow
	ifStopped text.Span
}

func newCarrying(load cluster.Load, verdict cluster.StopVerdict, running bool) carrying {
	c := carrying{load.Replicas, load.Leaders, load.OutOfSync, load.Bytes, verdict.Safe, flow{load.In, load.Out}, text.Good.Of(verdict.String())}
	switch {
	case !running:
		c.ifStopped = none
	case !verdict.Safe.Known:
		c.ifStopped.Tone = text.Muted
	case !verdict.Safe.Value:
		c.ifStopped.Tone = text.Danger
	}
	return c
}

type broker struct {
	ID          cluster.BrokerID      `json:"id"`
	Host        cluster.Maybe[string] `json:"host"`
	Port        cluster.Maybe[int]    `json:"port"`
	Rack        cluster.Maybe[string] `json:"rack"`
	Alive       bool                  `json:"alive"`
	Retired     bool                  `json:"retired"`
	Restarting  bool                  `json:"restarting"` // a running job has stopped it
	Controller  cluster.Maybe[bool]   `json:"controller"`
	Membership  string                `json:"membership"`
	Demoted     bool                  `json:"demoted"`
	Unreachable cluster.Maybe[string] `json:"unreachable"` // why a running broker does not answer
	MinISR      cluster.Maybe[int]    `json:"min_isr"`
	carrying
	DiskTotal   cluster.Maybe[int64]  `json:"disk_total_bytes"`
	DiskUsed    cluster.Maybe[int64]  `json:"disk_used_bytes"`
	OfflineDirs int                   `json:"offline_dirs"`
	FailedDirs  []string              `json:"failed_dirs"`
	Cores       cluster.Maybe[int]    `json:"cores"`
	Version     cluster.Maybe[string] `json:"version"`

	address   string
	diskShare cluster.Maybe[float64]
}

// Brokers lists every broker, dead ones too.
type Brokers []broker

// NewBrokers reads the brokers off a snapshot.
func NewBrokers(s *cluster.Snapshot) Brokers {
	loads, verdicts := s.Loads(), s.StopVerdicts()
	rows := make(Brokers, len(s.Brokers))
	for i := range s.Brokers {
		b := &s.Brokers[i]
		load := loads[b.ID]
		rows[i] = broker{
			ID: b.ID, Host: unlessZero(b.Host), Port: unlessZero(b.Port), Rack: unlessZero(b.Rack),
			Alive: b.Alive, Retired: b.Retired(load), Restarting: s.IsRestarting(b.ID) && !s.Answers(b.ID), Membership: b.Membership.String(),
			Controller: cluster.Maybe[bool]{Value: s.Controller == cluster.Known(b.ID), Known: s.Controller.Known},
			carrying:   newCarrying(load, verdicts.Brokers[b.ID], b.Alive),
			DiskTotal:  b.DiskTotal, DiskUsed: b.DiskUsed(load), OfflineDirs: b.OfflineDirs,
			Demoted: b.Demoted, Unreachable: unlessZero(b.Unreachable), MinISR: b.MinISR, FailedDirs: listed(s.FailedDirs(b.ID)),
			Cores: b.Cores, Version: unlessZero(b.Version),
			address: b.Address(), diskShare: b.DiskShare(load),
		}
	}
	return rows
}

// Print leaves out cores and versions where the cluster tells none.
func (r Brokers) Print(p *text.Page) {
	var cores, versions, rated bool
	for _, b := range r {
		cores, versions, rated = cores || b.Cores.Known, versions || b.Version.Known, rated || b.In.Known
	}
	table := text.NewTable(text.Right("ID"), text.Left("ADDRESS"), text.Left("RACK"), text.Left("STATE"),
		text.Right("REPLICAS"), text.Right("LEADERS"), text.Right("OUT OF SYNC"), text.Right("SIZE"), text.Left("DISK"),
		text.Right("IN").If(rated), text.Right("OUT").If(rated), text.Right("CORES").If(cores), text.Left("VERSION").If(versions), text.Left("IF STOPPED"))
	for _, b := range r {
		table.Row(text.Strong.Of(b.ID.String()), maybe(unlessZero(b.address), cluster.Plain), orNone(b.Rack), b.state(),
			number(b.Replicas), number(b.Leaders), alarming(b.OutOfSync, text.Warning), size(b.Bytes), gauge(b.diskShare),
			estimate(b.In), estimate(b.Out), maybe(b.Cores, units.Number), maybe(b.Version, cluster.Plain), b.ifStopped)
	}
	p.Table(table)
}

func (b broker) state() text.Span {
	words, tone := []string{"up"}, text.Good
	switch {
	case b.Retired:
		words, tone = []string{"retired"}, text.Muted
	case b.Restarting:
		words, tone = []string{"restarting"}, text.Accent
	case !b.Alive:
		words, tone = []string{"DOWN"}, text.Danger
	case b.Unreachable.Known:
		words, tone = []string{"NOT ANSWERING"}, text.Warning
	case b.OfflineDirs > 0:
		words, tone = append(words, units.Count(b.OfflineDirs, "failed disk")), text.Danger
	}
	if b.Membership != cluster.Active.String() {
		words = append(words, b.Membership)
	}
	if b.Demoted {
		words = append(words, "demoted")
	}
	if tone == text.Good && len(words) > 1 {
		tone = text.Warning
	}
	if b.Controller.Value {
		words = append(words, "controller")
	}
	return tone.Of(strings.Join(words, ", "))
}

type rack struct {
	Name    cluster.Maybe[string] `json:"name"`
	Brokers []cluster.BrokerID    `json:"brokers"`
	Alive   int                   `json:"alive"`
	carrying
}

// Racks lists the racks. The one without a name gathers the brokers that have none.
type Racks []rack

// NewRacks reads the racks off a snapshot.
func NewRacks(s *cluster.Snapshot) Racks {
	rows, verdicts := Racks{}, s.StopVerdicts()
	for _, r := range s.Racks(s.Loads()) {
		rows = append(rows, rack{unlessZero(r.Name), r.Brokers, r.Alive, newCarrying(r.Load, verdicts.Racks[r.Name], r.Alive > 0)})
	}
	return rows
}

// Print writes a row for each rack.
func (r Racks) Print(p *text.Page) {
	rated := slices.ContainsFunc(r, func(r rack) bool { return r.In.Known })
	table := text.NewTable(text.Left("RACK"), text.Left("BROKERS"), text.Right("UP"), text.Right("REPLICAS"),
		text.Right("LEADERS"), text.Right("OUT OF SYNC"), text.Right("SIZE"), text.Right("IN").If(rated), text.Right("OUT").If(rated), text.Left("IF STOPPED"))
	for _, rack := range r {
		up := text.Good.Of(fmt.Sprintf("%d/%d", rack.Alive, len(rack.Brokers)))
		if rack.Alive < len(rack.Brokers) {
			up.Tone = text.Warning
		}
		table.Row(text.Strong.Of(rack.Name.Or("(none)")), ids(rack.Brokers), up, number(rack.Replicas), number(rack.Leaders),
			alarming(rack.OutOfSync, text.Warning), size(rack.Bytes), estimate(rack.In), estimate(rack.Out), rack.ifStopped)
	}
	p.Table(table)
}
