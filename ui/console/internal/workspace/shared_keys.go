package workspace

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"ballast/cluster/clusterfile"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/browse"
)

// SharedActions is what the keys that the open screen does not use itself can do with its table and its cluster.
func (w *Workspace) SharedActions() []screen.Action {
	page := w.Pages.Open()
	var all []screen.Action
	if rows := page.Layout().Rows; rows != nil && page.Ready() {
		all = tableActions(w.Cluster, rows, strings.ToLower(w.Pages.Place().Name())+".csv")
		if page.Layout().Tabular() {
			all = append(all, screen.Action{Binding: keys.Sort, Do: func() screen.Intent { return screen.Ask(sortMenu(rows)) }})
		}
	}
	if page.Ready() && !page.Layout().Standalone {
		all = append(all, browse.Anywhere(w.Cluster)...)
	}
	return append(all, browse.FaultAction(w.Cluster, ""), screen.Action{Binding: keys.Refresh, Do: func() screen.Intent {
		w.options.Session.Refresh()
		return screen.Say(draw.Muted, "Reading the cluster.")
	}})
}

func tableActions(c *screen.Cluster, rows screen.Rows, fileName string) []screen.Action {
	empty := screen.Unless(rows.Len() > 0, "there are no rows")
	return []screen.Action{
		{Binding: keys.Copy, Off: empty, Do: func() screen.Intent { return copyRows(rows) }},
		{Binding: keys.Save, Off: cmp.Or(c.WhyNoFiles(), empty), Do: func() screen.Intent {
			export := rows.ExportShown()
			return form.SaveFile(units.Count(export.Rows, "row"), fileName, func(file io.Writer) error { return export.Write(file, ',') })
		}},
	}
}

func copyRows(rows screen.Rows) screen.Intent {
	const most = 500 // terminals drop a clipboard request of much more
	export := rows.ExportChosen()
	if export.Rows > most {
		return screen.Say(draw.Warning, fmt.Sprintf("A terminal's clipboard takes no more than %d rows. Save the table instead.", most))
	}
	var text strings.Builder
	if err := export.Write(&text, '\t'); err != nil {
		return screen.Fail(err)
	}
	return screen.Copy{What: units.Count(export.Rows, "row"), Text: text.String()}
}

// SnapshotAction asks where to save the cluster as it is shown.
func SnapshotAction(c *screen.Cluster, name string) screen.Action {
	snapshot := c.Snapshot
	return screen.Action{Binding: keys.Save, Off: c.WhyNoFiles(), Do: func() screen.Intent {
		return form.SaveFile("a snapshot", cmp.Or(name, "snapshot.json"), func(file io.Writer) error { return clusterfile.WriteSnapshot(file, snapshot) })
	}}
}
