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
)

// The operations on topics and partitions that the operator has picked.
var (
	Move = Operation{
		Binding: keys.Relocate, Command: "move", Args: "[TOPIC[:N]...]",
		kind: actions.Relocate, title: "Move replicas", asksValue: true, needs: cluster.Reassigning, paced: true,
		fields: func(c *screen.Cluster, r *actions.Request, subject string) []*form.Field {
			return []*form.Field{
				partitionsField(r, subject),
				form.Brokers("To brokers", "", "any", "Replicas will be only on these."+placedNow(c, subject), &r.To),
				form.Brokers("Or off brokers", "", "none", "No replica will be on these, and ballast chooses the others."+placedNow(c, subject), &r.Brokers),
			}
		},
	}
	ChooseLeader = Operation{
		Binding: keys.Leader, Command: "leader", Args: "[TOPIC[:N]...]",
		kind: actions.Elect, title: "Choose the leader", asksValue: true, needs: cluster.Electing,
		fields: func(c *screen.Cluster, r *actions.Request, subject string) []*form.Field {
			help := "An in-sync replica. No data is copied." + placedNow(c, subject)
			return []*form.Field{partitionsField(r, subject), form.Parsed("Leader", "", "", help, &r.Leader, parseLeader)}
		},
	}
	AddPartitions = Operation{
		Binding: keys.AddPartitions, Command: "add-partitions", Args: "[TOPIC...]",
		kind: actions.AddPartitions, title: "Add partitions", asksValue: true,
		fields: func(c *screen.Cluster, r *actions.Request, subject string) []*form.Field {
			help := "How many partitions each topic is to have in all. None can ever be removed."
			if t := c.Snapshot.Topic(subject); t != nil {
				help += " Now: " + strconv.Itoa(len(t.Partitions)) + "."
			}
			return []*form.Field{topicsField(&r.Select.Topics, subject), form.Parsed("New total", "", "", help, &r.PartitionCount, form.ParseCount)}
		},
	}
	SetRetention = Operation{
		Binding: keys.Retention, Command: "retention", Args: "[TOPIC...]", kind: actions.Configure, title: "Set the retention", asksValue: true, fields: retentionFields,
	}
)

func partitionsField(r *actions.Request, subject string) *form.Field {
	return form.Parsed("Partitions", subject, "", "Topics, or partitions like orders:3.", &r.Select, parseSelection)
}

func topicsField(into *[]string, subject string) *form.Field {
	return form.Parsed("Topics", subject, "", "The names of the topics.", into, func(text string) ([]string, error) {
		if len(form.Words(text)) == 0 {
			return nil, errors.New("name a topic")
		}
		return form.Words(text), nil
	})
}

// placedNow tells where a single partition is, and is "" for any other subject.
func placedNow(c *screen.Cluster, subject string) string {
	if selection, err := parseSelection(subject); err == nil && len(selection.Partitions) == 1 && len(selection.Topics) == 0 {
		if _, p := c.Snapshot.Partition(selection.Partitions[0]); p != nil {
			return " Replicas now: " + cluster.JoinIDs(p.Replicas) + "."
		}
	}
	return ""
}

func parseLeader(text string) (leader cluster.Maybe[cluster.BrokerID], err error) {
	ids, err := form.ParseBrokers(text, true)
	if err != nil {
		return leader, err
	}
	if len(ids) > 1 {
		return leader, errors.New("a partition has one leader: name one broker")
	}
	return cluster.Known(ids[0]), nil
}

func retentionFields(c *screen.Cluster, r *actions.Request, subject string) []*form.Field {
	timeHelp, sizeHelp := "Like 6h or 3d; or forever, or inherit.", "For each partition, like 10GiB; or unlimited, or inherit."
	if t := c.Snapshot.Topic(subject); t != nil && t.Retention.Time().Known {
		timeHelp += " Now: " + cluster.RetentionTimeInWords(t.Retention.Time().Value) + "."
		if size := t.Retention.Size().Or(cluster.Unlimited); size != cluster.Unlimited {
			sizeHelp += " Now: " + units.Bytes(size) + "."
		}
	}
	var topics []string
	var ofTime []cluster.SettingChange
	parse := func(name, text string) ([]cluster.SettingChange, error) {
		if text == "" {
			return nil, nil
		}
		change, err := actions.ParseRetention(name, text)
		return []cluster.SettingChange{change}, err
	}
	return []*form.Field{
		topicsField(&topics, subject),
		form.Parsed("Keep for", "", "unchanged", timeHelp, &ofTime, func(text string) ([]cluster.SettingChange, error) { return parse(cluster.RetentionTimeKey, text) }),
		form.Parsed("Keep at most", "", "unchanged", sizeHelp, &r.Settings, func(text string) ([]cluster.SettingChange, error) {
			ofSize, err := parse(cluster.RetentionBytesKey, text)
			if err == nil && len(ofTime)+len(ofSize) == 0 {
				err = errors.New("give a time, a size, or both")
			}
			return actions.OnTopics(topics, append(ofTime, ofSize...)...), err
		}),
	}
}
