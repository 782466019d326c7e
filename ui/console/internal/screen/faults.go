package screen

import (
	"cmp"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/task"
)

// FaultAction gives a command to the demo's fault controls, or with none offers them all. They work on old data too:
// a cluster whose brokers were all stopped must be able to start again.
func (d *Desk) FaultAction(command string) Action {
	off := "only a demo cluster can be broken on demand"
	if d.Fault != nil {
		off = cmp.Or(d.Session.ReadOnly(), unless(d.View != nil && d.Snapshot != nil, "the cluster has not answered yet"))
	}
	return Action{Binding: keys.Fault, Off: off, Hidden: d.Fault == nil, Do: func() tea.Cmd {
		if command != "" {
			return d.inject(command)
		}
		return d.Ask(d.faultMenu())
	}}
}

func (d *Desk) faultMenu() *form.Menu {
	running := func(b brokerRow) bool { return b.Alive }
	startable := func(b brokerRow) bool { return !b.Alive || d.Stale(d.Now()) }
	anyBroker := func(brokerRow) bool { return true }
	on := func(key, label, note, verb string, targets func(verb string) []form.Item) form.Item {
		return form.Item{Key: key, Label: label, Note: note, Do: func() tea.Cmd {
			items := targets(verb)
			if len(items) == 0 {
				return d.Say(draw.Muted, label+": there is none to choose.")
			}
			return d.Ask(&form.Menu{Title: label, Items: items})
		}}
	}
	return &form.Menu{Title: "Break or mend the demo", Items: []form.Item{
		on("s", "Stop a broker", "it leaves every ISR, and others lead", "stop", d.brokerItems(running)),
		on("S", "Start a broker", "it catches up and rejoins", "start", d.brokerItems(startable)),
		on("r", "Stop a rack", "all its brokers at once", "stop-rack", d.rackItems),
		on("R", "Start a rack", "", "start-rack", d.rackItems),
		on("l", "Slow a follower", "it lags, and drops out of the ISR", "slow", d.brokerItems(running)),
		on("L", "Heal a follower", "it copies at full speed again", "heal", d.brokerItems(running)),
		on("w", "Wipe a disk", "the broker loses all its records", "wipe", d.brokerItems(anyBroker)),
		on("a", "Add a broker", "empty, until a rebalance fills it", "add", d.rackItems),
		on("c", "Move the controller", "or bring it back", "controller", d.brokerItems(running)),
		{Key: "C", Label: "Remove the controller", Note: "no election, and no move ends", Do: func() tea.Cmd { return d.inject("controller none") }},
	}}
}

func (d *Desk) faultItem(key, label, note, command string) form.Item {
	if len(key) != 1 {
		key = ""
	}
	return form.Item{Key: key, Label: label, Note: note, Do: func() tea.Cmd { return d.inject(command) }}
}

func (d *Desk) brokerItems(suits func(brokerRow) bool) func(verb string) []form.Item {
	return func(verb string) []form.Item {
		var items []form.Item
		for i := range d.Snapshot.Brokers {
			if b := d.brokerRow(&d.Snapshot.Brokers[i], d.Now()); suits(b) {
				note := draw.Dotted(b.state(), prose("rack %s", rackOf(d.Snapshot, b.ID)), prose("%s", units.Count(b.load.Replicas, "replica")))
				items = append(items, d.faultItem(b.ID.String(), "Broker "+b.ID.String(), note.String(), verb+" "+b.ID.String()))
			}
		}
		return items
	}
}

func (d *Desk) rackItems(verb string) []form.Item {
	named := slices.DeleteFunc(d.rackRows(), func(r rackRow) bool { return r.Name == "" })
	return each(named, func(r rackRow) form.Item {
		return d.faultItem(r.Name, r.title(), "brokers "+cluster.JoinIDs(r.Brokers), verb+" "+r.Name)
	})
}

func (d *Desk) inject(command string) tea.Cmd {
	fault := d.Fault
	return task.Go(func() error { return fault(command) }, func(err error) tea.Cmd {
		if err != nil {
			return d.Fail(err)
		}
		d.Session.Refresh()
		return d.Say(draw.OK, "Done: "+command)
	})
}
