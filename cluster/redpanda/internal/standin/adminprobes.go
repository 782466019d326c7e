package standin

import (
	"net/http"
	"slices"
)

// probe answers from the node's health report, and about that node. The old release has no such path.
func (c *Cluster) probe(answer func(report *state, self int32) object) func(call) reply {
	return func(r call) reply {
		if c.cfg.Release == Old {
			return fault(http.StatusNotFound, "Not found")
		}
		if !c.refresh(r, overviewTimeout) {
			return noController
		}
		return ok(answer(r.at.report, r.at.id))
	}
}

func (s *state) follows(p *partition, id int32) bool {
	return p.leader != none && s.node(id).silentSince.IsZero() && !slices.Contains(p.lagging, id) && !slices.Contains(p.mute, id)
}

func preRestart(report *state, self int32) object {
	var offline, noWrites, leaderless []*partition
	for _, p := range report.heldBy(self) {
		others := slices.DeleteFunc(without(p.replicas, self), func(id int32) bool { return !report.follows(p, id) })
		switch {
		case len(p.replicas) == 1:
			offline = append(offline, p)
		case p.leader == none:
			leaderless = append(leaderless, p)
		case len(others) <= len(p.replicas)/2:
			noWrites = append(noWrites, p)
		}
	}
	all := len(report.partitions)
	return object{"risks": object{
		"rf1_offline": names(offline, all), "full_acks_produce_unavailable": names(noWrites, all),
		"unavailable": names(leaderless, all), "acks1_data_loss": names(leaderless, all),
	}}
}

func postRestart(report *state, self int32) object {
	held, inSync := report.heldBy(self), 0
	for _, p := range held {
		if report.follows(p, self) {
			inSync++
		}
	}
	if len(held) == 0 {
		return object{"load_reclaimed_pc": 100}
	}
	return object{"load_reclaimed_pc": 100 * inSync / len(held)}
}
