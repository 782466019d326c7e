package change

import (
	"errors"
	"slices"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/xslices"
)

// The operations on log directories.
var (
	DrainDisk = Operation{
		Binding: keys.DrainDisk, Command: "drain", Args: "[ID:PATH]",
		kind: actions.DrainDir, title: "Drain a disk", needs: cluster.Reassigning, paced: true,
		fields: func(c *screen.Cluster, r *actions.Request, dir string) []*form.Field {
			if failed := slices.IndexFunc(c.Snapshot.LogDirs, func(d cluster.LogDir) bool { return d.Offline }); dir == "" && failed >= 0 {
				dir = c.Snapshot.LogDirs[failed].ID().String()
			}
			const help = "Like 3:/data/b. Its replicas go to the broker's other disks. If those are too full, or it has failed, they go to other brokers."
			return []*form.Field{form.Parsed("Directory", dir, "", help, &r.Dir, func(text string) (cluster.DirID, error) {
				if text == "" {
					return cluster.DirID{}, errors.New("name a log directory, like 3:/data/b")
				}
				return actions.ParseDir(text)
			})}
		},
	}
	EvenDisks = Operation{
		Binding: keys.EvenDisks, Command: "even-disks",
		kind: actions.Rebalance, title: "Even out each broker's disks", needs: cluster.ChoosingDirs, paced: true,
		fields: func(_ *screen.Cluster, r *actions.Request, _ string) []*form.Field {
			r.Disks = true
			return []*form.Field{form.Maybe("Copy at most", "no limit", "A size, like 500GiB. Nothing crosses the network.", &r.MaxMove, units.ParseBytes)}
		},
	}
)

func diskChanges(disks []actions.DiskChange, width int) []draw.Line {
	const most = 20
	disks = slices.DeleteFunc(slices.Clone(disks), func(d actions.DiskChange) bool { return d.Before == d.After && d.Copies == 0 })
	if len(disks) == 0 {
		return nil
	}
	return show.AndMore(draw.Grid([]string{">ID", "PATH", ">BEFORE", "AFTER", ">COPIES IN"}, xslices.Map(disks[:min(most, len(disks))], func(d actions.DiskChange) []draw.Line {
		return []draw.Line{
			draw.Strong.Of(d.Broker.String()), show.Path(d.Path, width/2), show.Maybe(d.Before, units.Percent), show.DiskBar(d.After, 10), show.Number(d.Copies),
		}
	})), len(disks)-most, "")
}
