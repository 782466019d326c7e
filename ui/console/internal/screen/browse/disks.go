package browse

import (
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/xslices"
)

// disks is the screen that lists every log directory.
type disks struct {
	rows *table.Table[diskRow, cluster.DirID]
}

// Disks makes the Disks screen.
func Disks(*screen.Cluster) screen.Screen {
	id := table.CountColumn("ID", 0, func(d diskRow) int { return int(d.Broker) })
	id.Cell = func(d diskRow) draw.Line { return draw.Strong.Of(d.Broker.String()) }
	replicas := table.AmountColumn("REPLICAS", 2, units.Number[int64], func(d diskRow) cluster.Maybe[int64] {
		return cluster.Maybe[int64]{Value: int64(d.Replicas.Value), Known: d.Replicas.Known}
	})
	replicas.Cell = diskRow.replicas
	return &disks{table.New(table.Spec[diskRow, cluster.DirID]{
		Noun: "disk", Empty: "No log directory is known.", Key: func(d diskRow) cluster.DirID { return d.ID() },
		Columns: []table.Column[diskRow]{
			id,
			{Title: "PATH", Shrink: 24, Cell: func(d diskRow) draw.Line { return show.Path(d.Path, 24) }, Text: func(d diskRow) string { return d.Path }},
			{Title: "STATE", Cell: diskRow.state},
			{
				Title: "DISK", Quantity: true,
				Cell:   func(d diskRow) draw.Line { return show.DiskBar(d.Share(), 10) },
				Number: func(d diskRow) int64 { return table.Percent(d.Share()) },
			},
			table.AmountColumn("SIZE", 1, units.Bytes, func(d diskRow) cluster.Maybe[int64] { return d.Total }),
			replicas,
			table.AmountColumn("LOGS", 5, units.Bytes, func(d diskRow) cluster.Maybe[int64] { return d.Bytes }),
			table.AmountColumn("WRITES", 4, units.Estimate, func(d diskRow) cluster.Maybe[int64] { return d.WriteRate }),
			{Title: "FULL IN", Right: true, Quantity: true, Optional: 3, Cell: diskRow.fullIn, Number: diskRow.secondsLeft},
			table.TextColumn("LARGEST TOPIC", 6, diskRow.largest),
		},
	})}
}

func (s *disks) Layout() screen.Layout {
	return screen.Layout{Title: "Disks", Rows: s.rows, Foot: screen.About(s.rows, diskPanes), MinFoot: 3}
}

func (s *disks) Load(c *screen.Cluster) screen.Intent {
	snapshot := c.Snapshot
	return screen.Background(s.rows.Load(c.Health.Partitions.Total, func() []diskRow { return diskRows(snapshot) }))
}

func (s *disks) Actions(c *screen.Cluster) []screen.Action {
	current, ok := s.rows.Current()
	open := screen.Opens(s.rows, func(d diskRow) screen.Screen { return newDisk(d.ID()) })
	if !ok {
		return []screen.Action{open}
	}
	return append([]screen.Action{open}, diskActions(c, current.LogDir)...)
}

func diskActions(c *screen.Cluster, dir cluster.LogDir) []screen.Action {
	name, several := dir.ID().String(), len(c.Snapshot.DirsOf(dir.Broker)) > 1
	drain := change.DrainDisk.Action(c, func() string { return name }).HintedIf(several)
	if dir.Offline {
		drain.Binding = drain.As("restore replicas")
	}
	uncordon := screen.Action{
		Binding: keys.UncordonDisk, Plans: true, Hidden: !dir.Cordoned, Off: screen.Unless(dir.Cordoned, "this directory is not cordoned"),
		Do: func() screen.Intent { return change.Preview(actions.UncordonDir(c.Snapshot, dir.ID()), nil) },
	}
	fill, fail := FaultAction(c, "fill "+name), FaultAction(c, "fail "+name)
	fill.Binding, fail.Binding = keys.FillDisk, keys.FailDisk
	if dir.Free.Known && float64(dir.Free.Value) <= (1-placement.DefaultDiskLimit)*float64(dir.Total.Value) {
		fill = FaultAction(c, "free "+name)
		fill.Binding = keys.FillDisk.As("free")
	}
	return []screen.Action{drain, change.EvenDisks.Action(c, nil).HintedIf(several), uncordon, fill.HintedIf(c.Demo && !dir.Offline), fail.HintedIf(c.Demo && !dir.Offline)}
}

type diskRow struct {
	cluster.Disk
	topics  []cluster.TopicShare
	sharing []string
	lost    []cluster.PartitionID
}

// diskRows puts the failed directories first, and then those that are filling.
func diskRows(s *cluster.Snapshot) []diskRow {
	disks := s.Disks()
	contents := s.Contents(disks)
	var failed, filling, rest []diskRow
	for _, d := range disks {
		switch row := (diskRow{Disk: d, topics: contents[d.ID()], sharing: d.MayShareWith(disks)}); {
		case d.Offline:
			row.lost = s.LostOn(d.Broker)
			failed = append(failed, row)
		case row.filling():
			filling = append(filling, row)
		default:
			rest = append(rest, row)
		}
	}
	return slices.Concat(failed, filling, rest)
}

func (d diskRow) filling() bool { return d.Share().Value >= placement.DefaultDiskLimit }

func (d diskRow) state() draw.Line {
	switch {
	case d.Offline:
		return show.Sign(draw.Danger, "FAILED")
	case d.Cordoned:
		return show.Idle(draw.Warning, d.State())
	case d.filling():
		return show.Sign(draw.Warning, "filling")
	}
	return show.Fine(draw.Text, "ok")
}

func (d diskRow) replicas() draw.Line {
	if d.Offline && d.Replicas.Value > 0 {
		return draw.Danger.Of(units.Number(d.Replicas.Value) + " lost")
	}
	return show.Maybe(d.Replicas, units.Number[int])
}

func (d diskRow) fullIn() draw.Line {
	if d.Share().Known && d.WriteRate == cluster.Known[int64](0) {
		return show.None
	}
	return show.Maybe(d.FullIn(), func(left time.Duration) string { return units.Duration(left) + "+" })
}

func (d diskRow) secondsLeft() int64 {
	if left := d.FullIn(); left.Known {
		return int64(left.Value.Seconds())
	}
	return table.Unknown
}

func (d diskRow) largest() string {
	if len(d.topics) == 0 || d.topics[0].Bytes == 0 {
		return ""
	}
	return d.topics[0].Topic
}

// diskItems offers the working directories to one of the demo's faults.
func diskItems(c *screen.Cluster) func(verb string) []form.Item {
	return func(verb string) []form.Item {
		working := slices.DeleteFunc(c.Snapshot.Disks(), func(d cluster.Disk) bool { return d.Offline })
		return xslices.Map(working, func(d cluster.Disk) form.Item {
			note := show.Maybe(d.Share(), units.Percent).String() + " full · " + units.Count(d.Replicas.Value, "replica")
			return faultItem("", d.ID().String(), note, verb+" "+d.ID().String())
		})
	}
}
