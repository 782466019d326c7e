package browse

import (
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/xslices"
)

// rackMap is a box for each rack with a line for each broker, or where that needs too much room, a mark for each.
func rackMap(c *screen.Cluster, width, height int) []draw.Line {
	const leastBox, widestBox = 24, 52
	racks := rackRows(c.Reading)
	tallest := 0
	for _, rack := range racks {
		tallest = max(tallest, len(rack.Brokers))
	}
	if len(racks) == 0 || (width+1)/len(racks)-1 < leastBox || tallest+2 > height {
		return smallRackMap(c, racks, width)
	}
	box := min(widestBox, (width+1)/len(racks)-1)
	return draw.Beside(box, 1, xslices.Map(racks, func(rack rackRow) []draw.Line {
		lines := xslices.Map(rack.Brokers, func(id cluster.BrokerID) draw.Line { return mapLine(c, id, box-draw.BoxPadding) })
		var remark draw.Line
		if rack.down+rack.silent > 0 {
			remark = rack.state()
		} else if first := rack.Brokers[0]; c.Snapshot.Broker(first).DiskShare(c.Loads[first]).Known {
			remark = draw.Muted.Of("disk")
		}
		return draw.Box(draw.Strong.Of(rack.title()), remark, draw.Height(lines, tallest), box)
	})...)
}

func mapLine(c *screen.Cluster, id cluster.BrokerID, width int) draw.Line {
	b := newBrokerRow(c.Reading, c.Snapshot.Broker(id), c.Now())
	digits := len(c.Snapshot.Brokers[len(c.Snapshot.Brokers)-1].ID.String())
	name := draw.Cat(draw.Strong.Of(id.String()).FitRight(digits), draw.Space(1), b.state())
	replicas, share := draw.Muted.Of(units.Count(b.load.Replicas, "replica")), b.DiskShare(b.load)
	details := []draw.Line{draw.Cat(replicas, show.Unknown.FitRight(17)), replicas}
	if share.Known {
		details = []draw.Line{draw.Cat(replicas, draw.Space(2), show.DiskBar(share, 10)), show.DiskBar(share, 6), show.DiskBar(share, 0)}
	}
	for _, detail := range details {
		if name.Width()+detail.Width() < width {
			return draw.Ends(name, detail, width)
		}
	}
	return name
}

func smallRackMap(c *screen.Cluster, racks []rackRow, width int) []draw.Line {
	return slices.Concat(xslices.Map(racks, func(rack rackRow) []draw.Line {
		var troubled, fine []draw.Line
		for _, id := range rack.Brokers {
			b := newBrokerRow(c.Reading, c.Snapshot.Broker(id), c.Now())
			mark := b.state().Cut(0, 1)
			if mark[0].Role == draw.OK {
				fine = append(fine, draw.Cat(mark, draw.Muted.Of(id.String())))
			} else {
				troubled = append(troubled, draw.Cat(mark, mark[0].Role.Of(id.String())))
			}
		}
		marks := draw.Join(draw.Space(1), append(troubled, fine...)...)
		return []draw.Line{draw.Cat(draw.Strong.Of(rack.title()).Fit(16), rack.state().Fit(12), marks).Clip(width)}
	})...)
}
