package change

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
)

// demoSettle is long enough to see, and short enough to sit through.
const demoSettle = 2 * time.Second

// Restart is the rolling restart. Its form has no field for a command: that comes only from the process's flag or profile.
var Restart = Operation{
	Binding: keys.Restart, Command: "restart", Args: "[ID,...|RACK|all]", kind: actions.Restart, title: "Rolling restart", fields: restartFields,
}

func restartFields(c *screen.Cluster, r *actions.Request, subject string) []*form.Field {
	r.Roll = actions.DefaultRoll()
	if c.Demo {
		r.Roll.Settle = demoSettle
	}
	nodes := &form.Field{
		Label: "Nodes", Value: cmp.Or(subject, "all"), Help: "Ids of brokers or controllers, the name of a rack, or all.",
		Take: func(text string) error { return chooseNodes(c.Snapshot, r, text) },
	}
	fields := []*form.Field{nodes}
	if !c.Snapshot.Can(cluster.MaintenanceMode) {
		fields = append(fields, form.Switch("At a time", "a broker", "a rack", "A rack that is not safe as a whole is split.", &r.Roll.ByRack))
	}
	if slices.ContainsFunc(c.Snapshot.Voters, func(v cluster.Voter) bool { return c.Snapshot.Broker(v.ID) == nil }) {
		fields = append(fields, form.Switch("Controllers", "leave them", "restart too", "When you restart all, this includes the dedicated controllers.", &r.Roll.Controllers))
	}
	return append(fields,
		form.Parsed("Settle", units.Duration(r.Roll.Settle), "", "How long a node must be in sync before it leads again.", &r.Roll.Settle, units.ParseDuration),
		form.Parsed("Patience", "30m", "", "The job stops if a node is not restarted and in sync within this time.", &r.Roll.Patience, units.ParseDuration),
		form.Parsed("Exclude", "", "none", "Topics whose outage you accept. The pattern must match the whole name.", &r.Select.Exclude, form.Verbatim),
	)
}

func chooseNodes(s *cluster.Snapshot, r *actions.Request, text string) (err error) {
	r.Brokers, r.Roll.Rack, r.Roll.All = nil, "", text == "all" || text == "*"
	if r.Roll.All {
		return nil
	}
	if r.Brokers, err = form.ParseBrokers(text, true); err == nil {
		return nil
	}
	if rack := strings.TrimPrefix(text, "rack "); rack != "" && len(s.RackBrokers(rack)) > 0 {
		r.Roll.Rack = rack
		return nil
	}
	return errors.New("write ids like 4 or 4,7, the name of a rack, or all")
}

// DemoRoll restarts the whole demo a rack at a time, without a question. The same checks apply, and a plan that they
// refuse or warn of opens as a preview instead.
func DemoRoll(c *screen.Cluster) screen.Action {
	return screen.Action{Binding: keys.DemoRoll, Off: screen.Unless(c.Demo, "only a demo restarts without a preview"), Hidden: !c.Demo, Do: func() screen.Intent {
		request := actions.Request{Kind: actions.Restart, Pace: c.Pace, Roll: actions.DefaultRoll()}
		request.Roll.All, request.Roll.ByRack, request.Roll.Settle = true, true, demoSettle
		p := &preview{request: request, asked: true}
		return screen.Several{screen.Open(p), screen.Prepare{Request: request, Then: func(plan *actions.Plan, err error) screen.Intent {
			p.plan, p.err = plan, err
			if err != nil || plan.Refused() || slices.ContainsFunc(plan.Checks, func(c actions.Check) bool { return c.Verdict == actions.Warn }) {
				return nil
			}
			return screen.Several{p.start(), screen.Say(draw.Accent, "The demo restarts its own brokers. The Overview shows them go and return.")}
		}}}
	}}
}

func restartGist(turns []actions.Turn) string {
	nodes := 0
	for _, t := range turns {
		nodes += len(t.Nodes)
	}
	return "It restarts " + units.Count(nodes, "node") + " in " + units.Count(len(turns), "turn") + ", and copies nothing."
}
