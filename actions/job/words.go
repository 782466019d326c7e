package job

import (
	"fmt"
	"slices"
	"strings"

	"ballast/actions"
	"ballast/actions/job/internal/loan"
	"ballast/cluster"
	"ballast/cluster/units"
)

// few lists the first items, and counts the rest.
func few[T any](items []T) string {
	const named = 4
	var names []string
	for _, item := range items[:min(named, len(items))] {
		names = append(names, fmt.Sprint(item))
	}
	if rest := len(items) - named; rest > 0 {
		return strings.Join(names, ", ") + " and " + units.Number(rest) + " more"
	}
	return strings.Join(names, ", ")
}

func brokerWords(ids []cluster.BrokerID) string {
	if len(ids) == 1 {
		return "broker " + ids[0].String()
	}
	return "brokers " + cluster.JoinIDs(ids)
}

// String is how the log shows a move.
func (t *task) String() string {
	return fmt.Sprintf("%s [%s] to [%s]", t.PartitionID, cluster.JoinIDs(t.From), cluster.JoinIDs(t.To))
}

func changeWords(changes []cluster.SettingChange) string {
	words := make([]string, len(changes))
	for i, c := range changes {
		if words[i] = fmt.Sprintf("%s=%s on %s", c.Name, c.Value, c.Resource); c.Edit == cluster.Delete {
			words[i] = fmt.Sprintf("%s unset on %s", c.Name, c.Resource)
		}
	}
	return few(words)
}

// repaymentWords sums up the throttles, of which every job has dozens, and spells out any other setting.
func repaymentWords(changes []cluster.SettingChange) string {
	var words []string
	var brokers []cluster.BrokerID
	var topics []string
	for _, c := range changes {
		switch key := loan.KeyOf(c); {
		case key.IsList():
			topics = append(topics, c.Resource.Topic)
		case key.IsThrottle() && c.Resource.Broker != cluster.NoBroker:
			brokers = append(brokers, c.Resource.Broker)
		default:
			words = append(words, changeWords([]cluster.SettingChange{c}))
		}
	}
	if len(topics) > 0 {
		words = slices.Insert(words, 0, "the throttled replicas of "+units.Count(len(slices.Compact(topics)), "topic"))
	}
	if len(brokers) > 0 {
		words = slices.Insert(words, 0, "the throttle rates of "+brokerWords(slices.Compact(brokers)))
	}
	return few(words)
}

func throttleWords(rate int64) string {
	if rate == 0 {
		return "off"
	}
	return units.Rate(rate)
}

// refusal is the first check that forbids a plan.
func refusal(plan *actions.Plan) actions.Check {
	for _, check := range plan.Checks {
		if check.Verdict == actions.Refuse {
			return check
		}
	}
	return actions.Check{}
}
