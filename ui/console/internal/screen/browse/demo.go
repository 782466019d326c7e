package browse

import (
	"cmp"
	"slices"
	"strconv"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/xslices"
)

// FaultAction gives a command to the demo's fault controls, or with none offers them all. They work on old data too:
// a cluster whose brokers were all stopped must be able to start again.
func FaultAction(c *screen.Cluster, command string) screen.Action {
	off := "only a demo cluster can be broken on demand"
	if c.Demo {
		off = cmp.Or(c.ReadOnly, screen.Unless(c.Answered(), "the cluster has not answered yet"))
	}
	return screen.Action{Binding: keys.Fault, Off: off, Hidden: !c.Demo, Do: func() screen.Intent {
		if command != "" {
			return screen.Fault{Command: command}
		}
		return screen.Ask(faultMenu(c))
	}}
}

func faultMenu(c *screen.Cluster) *form.Menu {
	running := func(b brokerRow) bool { return b.Alive }
	startable := func(b brokerRow) bool { return !b.Alive || c.Stale(c.Now()) }
	anyBroker := func(brokerRow) bool { return true }
	racks := func(verb string) []form.Item { return rackItems(c, verb) }
	on := func(key, label, note, verb string, targets func(verb string) []form.Item) form.Item {
		return form.Item{Key: key, Label: label, Note: note, Do: func() screen.Intent {
			items := targets(verb)
			if len(items) == 0 {
				return screen.Say(draw.Muted, label+": there is none to choose.")
			}
			return screen.Ask(&form.Menu{Title: label, Items: items})
		}}
	}
	return &form.Menu{Title: "Break or mend the demo", Items: []form.Item{
		on("s", "Stop a broker", "it leaves every ISR, and others lead", "stop", brokerItems(c, running)),
		on("S", "Start a broker", "it catches up and rejoins", "start", brokerItems(c, startable)),
		on("z", "Freeze a broker", "it runs, but answers nothing", "freeze", brokerItems(c, running)),
		on("Z", "Thaw a broker", "it goes on, without a restart", "thaw", brokerItems(c, anyBroker)),
		on("r", "Stop a rack", "all its brokers at once", "stop-rack", racks),
		on("R", "Start a rack", "", "start-rack", racks),
		on("l", "Slow a follower", "it lags, and drops out of the ISR", "slow", brokerItems(c, running)),
		on("L", "Heal a follower", "it copies at full speed again", "heal", brokerItems(c, running)),
		on("w", "Wipe a broker", "it loses all its records", "wipe", brokerItems(c, anyBroker)),
		on("f", "Fill a disk", "to 92%, with other files", "fill", diskItems(c)),
		on("x", "Fail a disk", "its replicas are lost until a restart", "fail", diskItems(c)),
		on("h", "Heat a broker", "it leads all of a new, busy topic", "heat", brokerItems(c, running)),
		on("a", "Add a broker", "empty, until a rebalance fills it", "add", racks),
		on("o", "Be handed a job", "a colleague stops half-way", "hand-over", brokerItems(c, running)),
		on("v", "Stop a controller", "the quorum of three can lose one", "stop", standbyItems),
		on("V", "Start a controller", "", "start", standbyItems),
		on("c", "Move the controller", "or bring it back", "controller", brokerItems(c, running)),
		{Key: "C", Label: "Remove the controller", Note: "elections and moves stop", Do: func() screen.Intent { return screen.Fault{Command: "controller none"} }},
	}}
}

func faultItem(key, label, note, command string) form.Item {
	if len(key) != 1 {
		key = ""
	}
	return form.Item{Key: key, Label: label, Note: note, Do: func() screen.Intent { return screen.Fault{Command: command} }}
}

func brokerItems(c *screen.Cluster, suits func(brokerRow) bool) func(verb string) []form.Item {
	return func(verb string) []form.Item {
		var items []form.Item
		for i := range c.Snapshot.Brokers {
			if b := newBrokerRow(c.Reading, &c.Snapshot.Brokers[i], c.Now()); suits(b) {
				note := draw.Dotted(b.state(), show.Prose("rack %s", rackOf(c.Snapshot, b.ID)), show.Prose("%s", units.Count(b.load.Replicas, "replica")))
				items = append(items, faultItem(b.ID.String(), "Broker "+b.ID.String(), note.String(), verb+" "+b.ID.String()))
			}
		}
		return items
	}
}

// standbyItems lists the voters that are no brokers. Their ids are fixed, and could not be read without a quorum.
func standbyItems(verb string) (items []form.Item) {
	for i, id := range []string{"9001", "9002"} {
		items = append(items, faultItem(strconv.Itoa(i+1), "Controller "+id, "", verb+" "+id))
	}
	return items
}

func rackItems(c *screen.Cluster, verb string) []form.Item {
	named := slices.DeleteFunc(rackRows(c.Reading), func(r rackRow) bool { return r.Name == "" })
	return xslices.Map(named, func(r rackRow) form.Item {
		return faultItem(r.Name, r.title(), "brokers "+cluster.JoinIDs(r.Brokers), verb+" "+r.Name)
	})
}
