package screen

import (
	"errors"
	"slices"
	"strconv"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
)

// Operation is a change of the cluster that starts with a form.
type Operation struct {
	keys.Binding
	Command, Args string

	kind  actions.Kind
	title string
	needs cluster.Feature
	paced bool // it copies data
	// fields fill in a request. The subject is what was marked or typed: brokers, topics or partitions.
	fields func(d *Desk, r *actions.Request, subject string) []*form.Field
}

const selectionHelp = "Names, a /pattern/ for the whole name, or * for all."

var (
	decommissioning = Operation{
		Binding: keys.Decommission, Command: "decommission", Args: "[ID,...]",
		kind: actions.Decommission, title: "Decommission", paced: true,
		fields: func(d *Desk, r *actions.Request, ids string) []*form.Field {
			brokers := brokersField("Brokers", ids, "", "Every replica moves off these. Choose from "+d.knownBrokers(), &r.Brokers)
			if d.serverRuns(r.Kind) {
				return []*form.Field{brokers}
			}
			return []*form.Field{
				brokers,
				brokersField("Replace with", "", "any other broker", "Send the replicas only to these brokers.", &r.ReplaceWith),
				switchField("Once empty", "stop there", "unregister when stopped", "The job can wait for you to stop the broker, and then unregister it.", &r.Unregister),
			}
		},
	}
	scaling = Operation{
		Binding: keys.Scale, Command: "scale", Args: "[TOPIC...]",
		kind: actions.Scale, title: "Change the replication factor", paced: true, fields: scaleFields,
	}
	electing = Operation{
		Binding: keys.Elect, Command: "elect", Args: "[TOPIC[:N]...]",
		kind: actions.Elect, title: "Elect preferred leaders", needs: cluster.Electing,
		fields: func(_ *Desk, r *actions.Request, subject string) []*form.Field {
			return []*form.Field{field("Partitions", subject, "all", "Topics, or partitions like orders:3; * for all. No data is copied.", &r.Select, parseSelection)}
		},
	}
	electingUnclean = Operation{
		Binding: keys.Unclean, Command: "unclean", Args: "[TOPIC:N...]",
		kind: actions.Elect, title: "Unclean election", needs: cluster.Electing,
		fields: func(_ *Desk, r *actions.Request, subject string) []*form.Field {
			r.Unclean = true
			return []*form.Field{field("Partitions", subject, "", "Offline partitions, like orders:3. The plan shows which records would be lost.", &r.Select, parseSelection)}
		},
	}
	rebalancing = Operation{
		Binding: keys.Rebalance, Command: "rebalance", Args: "[ID,...]",
		kind: actions.Rebalance, title: "Rebalance", needs: cluster.Reassigning, paced: true,
		fields: func(_ *Desk, r *actions.Request, ids string) []*form.Field {
			return []*form.Field{
				switchField("Even out", "data and leaders", "leaders only", "Leaders only copies nothing.", &r.LeadersOnly),
				brokersField("Fill brokers", ids, "no empty one", "An empty broker is filled only if it is named here.", &r.Brokers),
				maybeField("Copy at most", "no limit", "A size, like 500GiB.", &r.MaxMove, units.ParseBytes),
			}
		},
	}
	demoting        = onBrokers(keys.Demote, actions.Demote, "Leadership moves off these, for maintenance. No data is copied.")
	promoting       = onBrokers(keys.Promote, actions.Promote, "These get back the leadership that they had before they were demoted.")
	recommissioning = onBrokers(keys.Recommission, actions.Recommission, "These may take replicas again.")
	unregistering   = onBrokers(keys.Unregister, actions.Unregister, "These leave the cluster for good. They must be empty and stopped.")
	creating        = Operation{
		Binding: keys.NewTopic, Command: "create", Args: "[TOPIC]", kind: actions.CreateTopic, title: "New topic",
		fields: func(_ *Desk, r *actions.Request, name string) []*form.Field {
			return []*form.Field{
				field("Name", name, "", "Letters, digits, dots, underscores and dashes.", &r.NewTopic.Name, verbatim),
				countField("Partitions", "the cluster's default", "More can be added later, but none removed.", &r.NewTopic.Partitions),
				countField("RF", "the cluster's default", "Copies of each partition. 3 is the norm.", &r.NewTopic.RF),
				countField("Min ISR", "inherit", minISRHelp, &r.NewTopic.MinISR),
			}
		},
	}
	settingMinISR = Operation{
		Binding: keys.MinISR, Command: "min-isr", Args: "[TOPIC...]",
		kind: actions.Configure, title: "Set the min ISR", needs: cluster.MinISRSetting, fields: minISRFields,
	}
)

const minISRHelp = "The in-sync replicas that an acks=all write needs. With RF 3, 2 is the norm."

// Operations lists what the keys and the command line can start from any screen.
func Operations() []Operation {
	return []Operation{
		decommissioning, scaling, electing, electingUnclean, rebalancing, demoting, promoting, recommissioning, unregistering, creating, settingMinISR,
	}
}

func onBrokers(binding keys.Binding, kind actions.Kind, help string) Operation {
	op := Operation{
		Binding: binding, Command: string(kind), Args: "[ID,...]", kind: kind, title: capital(string(kind)),
		fields: func(_ *Desk, r *actions.Request, ids string) []*form.Field {
			return []*form.Field{brokersField("Brokers", ids, "", help, &r.Brokers)}
		},
	}
	if kind == actions.Unregister {
		op.needs = cluster.Unregistering
	}
	return op
}

// serverRuns reports an operation that the server plans and schedules by itself, so that there is less to ask.
func (d *Desk) serverRuns(kind actions.Kind) bool {
	return d.Snapshot.Flavor == cluster.Redpanda && (kind == actions.Decommission || kind == actions.Scale)
}

func (d *Desk) knownBrokers() string {
	return brokerNames(d.brokersThat(func(*cluster.Broker, cluster.Load) bool { return true })) + "."
}

func scaleFields(d *Desk, r *actions.Request, topics string) []*form.Field {
	help := "How many copies each partition is to have."
	if t := d.Snapshot.Topic(topics); t != nil {
		help += " Now: " + newTopicRow(d.Snapshot, t).rf().String() + "."
	}
	strategy := field("Strategy", "balanced", "", "Balanced minds racks and sizes. The others can be worked out by hand, and mind neither.", &r.Strategy, verbatim)
	strategy.Choices = []string{"balanced", "shift", "pattern"}
	rf := field("New RF", "", "", help, &r.RF, func(text string) (int, error) {
		if text == "" {
			return 0, errors.New("give the new replication factor, like 3")
		}
		return parseCount(text)
	})
	fields := []*form.Field{
		field("Topics", topics, "", selectionHelp, &r.Select, parseSelection), rf,
		field("Except", "", "none", "A pattern for the whole name of topics to leave out.", &r.Select.Exclude, verbatim),
	}
	if d.serverRuns(r.Kind) {
		return fields
	}
	return append(fields, strategy)
}

func minISRFields(d *Desk, r *actions.Request, subject string) []*form.Field {
	var topics []string
	value := ""
	if t := d.Snapshot.Topic(subject); t != nil && t.MinISRSource == cluster.FromTopic {
		value = strconv.Itoa(t.MinISR.Value)
	}
	return []*form.Field{
		field("Topics", subject, "", "The names of the topics.", &topics, func(text string) ([]string, error) {
			if len(listed(text)) == 0 {
				return nil, errors.New("name a topic")
			}
			return listed(text), nil
		}),
		field("Min ISR", value, "inherit", minISRHelp, &r.Settings, func(text string) ([]cluster.SettingChange, error) {
			if text == "inherit" {
				text = ""
			}
			n, err := orZero(parseCount)(text)
			return each(topics, func(topic string) cluster.SettingChange { return actions.MinISRChange(topic, n) }), err
		}),
	}
}

func nothing() string { return "" }

func idsOf(brokers func() []cluster.BrokerID) func() string {
	return func() string { return cluster.JoinIDs(brokers()) }
}

func hidden(action Action) Action {
	action.Hidden = true
	return action
}

func (d *Desk) operation(op Operation, subject func() string) Action {
	return Action{Binding: op.Binding, Plans: true, Off: d.lacks(op.needs), Do: func() tea.Cmd { return d.Begin(op, subject()) }}
}

// Begin opens an operation's form.
func (d *Desk) Begin(op Operation, subject string) tea.Cmd {
	request := actions.Request{Kind: op.kind, Pace: d.Pace}
	dialog := &form.Form{Title: op.title, Verb: "check and preview", Fields: op.fields(d, &request, subject)}
	if op.paced {
		dialog.Fields = append(dialog.Fields, d.copyFields(&request)...)
	}
	if why := d.Locked(); why != "" {
		dialog.Intro = sign(draw.Warning, "Plan only: "+sentence(why))
	}
	if subject != "" && (op.kind == actions.Scale || op.kind == actions.Configure) {
		dialog.Focus(1)
	}
	dialog.Check = func() error { return request.Validate() } //nolint:gocritic // a method value would copy the request before it is filled in
	dialog.Submit = func() tea.Cmd { return d.preview(request, dialog) }
	return d.Ask(dialog)
}

// brokerActions hints at those operations that suit the broker under the cursor; the keys of the others work too.
func (d *Desk) brokerActions(chosen func() []cluster.BrokerID, current *cluster.Broker) []Action {
	if current == nil {
		current = &cluster.Broker{ID: cluster.NoBroker}
	}
	leaving := d.leaving(current) || current.Membership == cluster.Cordoned
	empty := d.Loads[current.ID].Replicas == 0
	_, demoted := d.History.Demoted[current.ID]
	demoted = demoted || current.Membership == cluster.Maintenance
	hinted := func(op Operation, suits bool) Action {
		action := d.operation(op, idsOf(chosen))
		action.Hidden = !suits
		return action
	}
	emptyOnes := func() []cluster.BrokerID {
		return slices.DeleteFunc(chosen(), func(id cluster.BrokerID) bool { return d.Loads[id].Replicas > 0 || !d.Snapshot.Alive(id) })
	}
	return []Action{
		hinted(decommissioning, !leaving || !empty), hinted(unregistering, empty && (leaving || !current.Alive)), hinted(recommissioning, leaving),
		{Binding: keys.WhatIf, Do: func() tea.Cmd { return d.whatIf(chosen()) }},
		d.operation(electing, nothing), hinted(demoting, !demoted && !leaving), hinted(promoting, demoted),
		d.operation(rebalancing, idsOf(emptyOnes)), d.assessAction(),
	}
}

// Anywhere is the actions whose keys work on every page of a cluster that does not use them itself.
func (d *Desk) Anywhere() []Action {
	if !d.Ready() || d.Page().Standalone {
		return nil
	}
	all := each(Operations(), func(op Operation) Action { return d.operation(op, nothing) })
	return append(all, d.assessAction(), d.movesAction(), Action{Binding: keys.WhatIf, Do: func() tea.Cmd { return d.WhatIf("") }})
}
