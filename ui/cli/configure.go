package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ballast/actions"
	"ballast/cluster"
)

func configureCommand(a *app) *cobra.Command {
	c := newChange(a, actions.Configure, inPlace, &cobra.Command{
		Use:   "configure (topic:NAME | broker:ID | cluster)... KEY=VALUE...",
		Short: "Change or remove settings that affect replication",
		Long: `Change settings of topics, of brokers, or of the cluster's defaults, with the same checks
and journal as any other job. The value inherit removes a setting. The audit suggests this
command. It takes only these settings:

  ` + strings.Join(actions.ReplicationSettings(), "\n  "),
		Example: `  ballast configure topic:orders unclean.leader.election.enable=false
  ballast configure broker:1 broker:2 leader.replication.throttled.rate=inherit`,
		Args: takes(2, -1),
	})
	return c.with(func(args []string) (err error) {
		c.request.Settings, err = parseSettings(args)
		return err
	})
}

// parseSettings gives every resource among the arguments every edit among them.
func parseSettings(args []string) ([]cluster.SettingChange, error) {
	var resources []cluster.Resource
	var edits, changes []cluster.SettingChange
	for _, arg := range args {
		name, value, isEdit := strings.Cut(arg, "=")
		switch {
		case !isEdit:
			r, err := parseResource(arg)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(resources, r) {
				resources = append(resources, r)
			}
		case !slices.Contains(actions.ReplicationSettings(), name):
			return nil, fmt.Errorf("ballast does not change %q, only settings that affect replication: use Kafka's own config tool", name)
		case slices.ContainsFunc(edits, func(c cluster.SettingChange) bool { return c.Name == name }):
			return nil, fmt.Errorf("%s is given twice: keep one", name)
		case value == actions.Inherit:
			edits = append(edits, cluster.SettingChange{Name: name, Edit: cluster.Delete})
		default:
			edits = append(edits, cluster.SettingChange{Name: name, Edit: cluster.Set, Value: value})
		}
	}
	if len(resources) == 0 || len(edits) == 0 {
		return nil, errors.New("name what to change and how, as in: topic:orders min.insync.replicas=2")
	}
	for _, r := range resources {
		for _, edit := range edits {
			edit.Resource = r
			changes = append(changes, edit)
		}
	}
	return changes, nil
}

func parseResource(text string) (cluster.Resource, error) {
	switch kind, name, _ := strings.Cut(text, ":"); {
	case text == "cluster":
		return cluster.ClusterResource(), nil
	case kind == "topic" && name != "":
		return cluster.TopicResource(name), nil
	case kind == "broker":
		id, err := parseBrokerID(name)
		return cluster.BrokerResource(id), err
	}
	return cluster.Resource{}, fmt.Errorf("%q is not a setting, a topic or a broker: write KEY=VALUE, topic:NAME, broker:ID or cluster", text)
}
