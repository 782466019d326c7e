package browse

import (
	"fmt"
	"slices"
	"strings"

	"ballast/cluster"
	"ballast/ui/console/internal/draw"
)

// restartingNodes lists the nodes that a running job has stopped.
func restartingNodes(s *cluster.Snapshot) []cluster.BrokerID {
	return slices.DeleteFunc(slices.Clone(s.Restarting), func(id cluster.BrokerID) bool {
		return (s.Broker(id) == nil || s.Answers(id)) && !slices.Contains(s.VotersDown(), id)
	})
}

// onlyRestarting reports a cluster in which nothing but a roll keeps copies or votes away.
func (d diagnosis) onlyRestarting() bool {
	return len(restartingNodes(d.Snapshot)) > 0 && len(d.down)+len(d.silent)+len(d.failedDisk)+len(deadVoters(d.Snapshot)) == 0
}

// ends says how fast brokers are catching up, and how long they have left.
func (d diagnosis) ends() draw.Line {
	const most = 2
	var sentences []string
	for _, c := range d.Moves.CatchUps {
		if c.Rate.Known && len(sentences) < most {
			sentences = append(sentences, fmt.Sprintf("Broker %d is catching up: %s.", c.Broker, c))
		}
	}
	return draw.Text.Of(strings.Join(sentences, " "))
}
