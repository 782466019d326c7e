package browse

import (
	"fmt"
	"strings"

	"ballast/cluster"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
)

// question is what a forecast is asked.
type question struct {
	stop     []cluster.BrokerID // brokers and controllers
	excluded cluster.TopicPattern
}

// WhatIf shows what would happen if some brokers, controllers or a rack stopped. It asks which unless they are named.
// As on the command line, the names may be followed by --exclude and a pattern.
func WhatIf(c *screen.Cluster, args string) screen.Intent {
	named, pattern, _ := strings.Cut(args, "--exclude")
	named, pattern = strings.TrimSpace(named), strings.Trim(pattern, ` ='"`)
	stop, badNodes := parseNodes(c.Snapshot, named)
	excluded, badPattern := cluster.ParseTopicPattern(pattern)
	open := func(q question) screen.Intent { return screen.Open(newForecast(c, q)) }
	if badNodes == nil && badPattern == nil {
		return open(question{stop, excluded})
	}
	return askWhatIf(c, named, pattern, open)
}

func whatIfAction(c *screen.Cluster, chosen func() []cluster.BrokerID) screen.Action {
	return screen.Action{Binding: keys.WhatIf, Do: func() screen.Intent { return WhatIf(c, cluster.JoinIDs(chosen())) }}
}

func askWhatIf(c *screen.Cluster, named, pattern string, then func(question) screen.Intent) screen.Intent {
	var q question
	nodes := func(text string) ([]cluster.BrokerID, error) { return parseNodes(c.Snapshot, text) }
	return screen.Ask(&form.Form{
		Title: "What if", Verb: "show", Submit: func() screen.Intent { return then(q) },
		Fields: []*form.Field{
			form.Parsed("These stop", named, "", "The ids of brokers or controllers, or the name of a rack. Nothing is stopped.", &q.stop, nodes),
			form.Parsed("Exclude", pattern, "no topic", "Topics whose harm you accept; it is still shown. The pattern must match the whole name.", &q.excluded, cluster.ParseTopicPattern),
		},
	})
}

func parseNodes(s *cluster.Snapshot, text string) ([]cluster.BrokerID, error) {
	ids, err := form.ParseBrokers(text, true)
	if rack := s.RackBrokers(text); err != nil && text != "" && len(rack) > 0 {
		return rack, nil
	}
	for _, id := range ids {
		if s.Broker(id) == nil && !s.IsVoter(id) {
			return nil, fmt.Errorf("there is no broker or controller %d", id)
		}
	}
	return ids, err
}
