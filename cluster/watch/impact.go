package watch

import "ballast/cluster"

const stopsWrites = cluster.Offline | cluster.UnderMinISR

func impactOfFaults(s *cluster.Snapshot, health cluster.Health, usual cluster.UsualRates) cluster.Impact {
	switch {
	case health.Found.Has(stopsWrites):
		return s.ImpactOf(stopsWrites, usual)
	case health.Found.Has(cluster.UnderReplicated):
		return s.ImpactOf(cluster.UnderReplicated, usual)
	}
	return cluster.Impact{}
}

// usualRates keeps a partition's last write rate for as long as its writes fail or its leader is silent. The measured
// rate falls to nothing then, and the busiest topic would pass for an idle one.
func usualRates(earlier cluster.UsualRates, before, now *cluster.Snapshot) cluster.UsualRates {
	usual := cluster.UsualRates{}
	if before == nil {
		return usual
	}
	for t, p := range now.Partitions() {
		if is, _ := now.State(t, p); !is.Has(stopsWrites) && p.WriteRate.Known && now.Answers(p.Leader) {
			continue
		}
		id := t.IDOf(p)
		if rate, had := earlier[id]; had {
			usual[id] = rate
		} else if _, was := before.Partition(id); was != nil && was.WriteRate.Known {
			usual[id] = was.WriteRate.Value
		}
	}
	return usual
}
