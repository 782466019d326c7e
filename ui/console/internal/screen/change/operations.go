// Package change is the way to every change of a cluster: an operation's form, the preview of its plan, and the
// confirmation. It only builds requests and shows what package actions says of them.
package change

import (
	"errors"
	"strconv"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/xslices"
)

// Operation is a change of the cluster that starts with a form.
type Operation struct {
	keys.Binding
	Command, Args string

	kind  actions.Kind
	title string
	needs cluster.Feature
	paced bool // it copies data
	// asksValue starts the form on its second field, once the subject has filled in the first.
	asksValue bool
	// fields fill in a request. The subject is what was marked or typed: brokers, topics or partitions.
	fields func(c *screen.Cluster, r *actions.Request, subject string) []*form.Field
}

const selectionHelp = "Names, a /pattern/ for the whole name, or * for all."

// The operations.
var (
	Decommission = Operation{
		Binding: keys.Decommission, Command: "decommission", Args: "[ID,...]",
		kind: actions.Decommission, title: "Decommission", paced: true,
		fields: func(c *screen.Cluster, r *actions.Request, ids string) []*form.Field {
			brokers := form.Brokers("Brokers", ids, "", "Every replica moves off these. Choose from "+knownBrokers(c), &r.Brokers)
			if ServerRuns(c, r.Kind) {
				return []*form.Field{brokers}
			}
			return []*form.Field{
				brokers,
				form.Brokers("Replace with", "", "any other broker", "Send the replicas only to these brokers.", &r.ReplaceWith),
				form.Switch("Once empty", "stop there", "unregister when stopped", "The job can wait for you to stop the broker, and then unregister it.", &r.Unregister),
			}
		},
	}
	Scale = Operation{
		Binding: keys.Scale, Command: "scale", Args: "[TOPIC...]",
		kind: actions.Scale, title: "Change the replication factor", paced: true, asksValue: true, fields: scaleFields,
	}
	Elect = Operation{
		Binding: keys.Elect, Command: "elect", Args: "[TOPIC[:N]...]",
		kind: actions.Elect, title: "Elect preferred leaders", needs: cluster.Electing,
		fields: func(_ *screen.Cluster, r *actions.Request, subject string) []*form.Field {
			return []*form.Field{form.Parsed("Partitions", subject, "all", "Topics, or partitions like orders:3; * for all. No data is copied.", &r.Select, parseSelection)}
		},
	}
	ElectUnclean = Operation{
		Binding: keys.Unclean, Command: "unclean", Args: "[TOPIC:N...]",
		kind: actions.Elect, title: "Unclean election", needs: cluster.Electing,
		fields: func(_ *screen.Cluster, r *actions.Request, subject string) []*form.Field {
			r.Unclean = true
			return []*form.Field{form.Parsed("Partitions", subject, "", "Offline partitions, like orders:3. The plan shows which records would be lost.", &r.Select, parseSelection)}
		},
	}
	Rebalance = Operation{
		Binding: keys.Rebalance, Command: "rebalance", Args: "[ID,...]",
		kind: actions.Rebalance, title: "Rebalance", needs: cluster.Reassigning, paced: true,
		fields: func(_ *screen.Cluster, r *actions.Request, ids string) []*form.Field {
			return []*form.Field{
				form.Switch("Even out", "data and leaders", "leaders only", "Evening out only the leaders copies no data.", &r.LeadersOnly),
				form.Brokers("Fill brokers", ids, "no empty broker", "An empty broker is filled only if it is named here.", &r.Brokers),
				form.Maybe("Copy at most", "no limit", "A size, like 500GiB.", &r.MaxMove, units.ParseBytes),
			}
		},
	}
	Demote       = onBrokers(keys.Demote, actions.Demote, "Leadership moves off these, for maintenance. No data is copied.")
	Promote      = onBrokers(keys.Promote, actions.Promote, "These get back the leadership that they had before they were demoted.")
	Recommission = onBrokers(keys.Recommission, actions.Recommission, "These may take replicas again.")
	Unregister   = onBrokers(keys.Unregister, actions.Unregister, "These leave the cluster for good. They must be empty and stopped.")
	CreateTopic  = Operation{
		Binding: keys.NewTopic, Command: "create", Args: "[TOPIC]", kind: actions.CreateTopic, title: "New topic",
		fields: func(_ *screen.Cluster, r *actions.Request, name string) []*form.Field {
			return []*form.Field{
				form.Parsed("Name", name, "", "Letters, digits, dots, underscores and dashes.", &r.NewTopic.Name, form.Verbatim),
				form.Count("Partitions", "the cluster's default", "More can be added later, but none removed.", &r.NewTopic.Partitions),
				form.Count("RF", "the cluster's default", "Copies of each partition. 3 is the norm.", &r.NewTopic.RF),
				form.Count("Min ISR", "inherit", minISRHelp, &r.NewTopic.MinISR),
			}
		},
	}
	SetMinISR = Operation{
		Binding: keys.MinISR, Command: "min-isr", Args: "[TOPIC...]",
		kind: actions.Configure, title: "Set the min ISR", needs: cluster.MinISRSetting, asksValue: true, fields: minISRFields,
	}
)

const minISRHelp = "The in-sync replicas that an acks=all write needs. With RF 3, 2 is the norm."

// Operations lists what the keys and the command line can start from any screen.
func Operations() []Operation {
	return []Operation{
		Decommission, Scale, Elect, ElectUnclean, Rebalance, Restart, DrainDisk, EvenDisks, Demote, Promote, Recommission, Unregister, CreateTopic, SetMinISR,
		Move, ChooseLeader, SetRetention, AddPartitions,
	}
}

func onBrokers(binding keys.Binding, kind actions.Kind, help string) Operation {
	op := Operation{
		Binding: binding, Command: string(kind), Args: "[ID,...]", kind: kind, title: show.Capital(string(kind)),
		fields: func(_ *screen.Cluster, r *actions.Request, ids string) []*form.Field {
			return []*form.Field{form.Brokers("Brokers", ids, "", help, &r.Brokers)}
		},
	}
	if kind == actions.Unregister {
		op.needs = cluster.Unregistering
	}
	return op
}

func knownBrokers(c *screen.Cluster) string {
	return show.Brokers(c.BrokersThat(func(*cluster.Broker, cluster.Load) bool { return true })) + "."
}

func scaleFields(c *screen.Cluster, r *actions.Request, topics string) []*form.Field {
	help := "How many copies each partition is to have."
	if t := c.Snapshot.Topic(topics); t != nil {
		help += " Now: " + show.Range(t.RFRange()).String() + "."
	}
	strategy := form.Parsed("Strategy", "balanced", "", "Balanced takes racks and sizes into account. The others ignore both, but you can work them out by hand.", &r.Strategy, form.Verbatim)
	strategy.Choices = []string{"balanced", "shift", "pattern"}
	rf := form.Parsed("New RF", "", "", help, &r.RF, func(text string) (int, error) {
		if text == "" {
			return 0, errors.New("give the new replication factor, like 3")
		}
		return form.ParseCount(text)
	})
	fields := []*form.Field{
		form.Parsed("Topics", topics, "", selectionHelp, &r.Select, parseSelection), rf,
		form.Parsed("Except", "", "none", "Topics to leave out. The pattern must match the whole name.", &r.Select.Exclude, form.Verbatim),
	}
	if ServerRuns(c, r.Kind) {
		return fields
	}
	return append(fields, strategy)
}

func minISRFields(c *screen.Cluster, r *actions.Request, subject string) []*form.Field {
	var topics []string
	value := ""
	if t := c.Snapshot.Topic(subject); t != nil && t.MinISRSource == cluster.FromTopic {
		value = strconv.Itoa(t.MinISR.Value)
	}
	return []*form.Field{
		topicsField(&topics, subject),
		form.Parsed("Min ISR", value, "inherit", minISRHelp, &r.Settings, func(text string) ([]cluster.SettingChange, error) {
			if text == "inherit" {
				text = ""
			}
			n, err := form.OrZero(form.ParseCount)(text)
			return xslices.Map(topics, func(topic string) cluster.SettingChange { return actions.MinISRChange(topic, n) }), err
		}),
	}
}
