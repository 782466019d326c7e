package clusterfile

import (
	"cmp"
	"fmt"
	"slices"

	"ballast/cluster"
)

// check finds the first thing in a snapshot file that no cluster could have reported.
func (f *snapshotFile) check() *fault {
	const remedy = "is missing or null: is this the output of `ballast snapshot`?"
	switch {
	case !f.Version.Known:
		return faultAt("version", remedy)
	case f.Brokers == nil:
		return faultAt("brokers", remedy)
	case f.Topics == nil:
		return faultAt("topics", remedy)
	case f.Flavor != cluster.Kafka && f.Flavor != cluster.Redpanda:
		return faultAt("flavor", `must be "redpanda", or left out for Kafka`)
	case f.Controller.Value < cluster.NoBroker:
		return faultAt("controller", "must be a node id, or -1 for none")
	}
	return cmp.Or(
		checkList("voters", f.Voters, "id", (*voterEntry).check),
		checkList("brokers", f.Brokers, "id", (*brokerEntry).check),
		checkList("topics", f.Topics, "name", func(t *topicEntry) (string, *fault) { return t.check(f.Flavor) }),
		checkList("groups", f.Groups, "name", (*groupEntry).check),
	)
}

// checkList checks each entry of a list, and that no two have the same key.
func checkList[Entry any, Key comparable](name string, list []Entry, keyField string, check func(*Entry) (Key, *fault)) *fault {
	first := make(map[Key]int, len(list))
	for i := range list {
		key, fault := check(&list[i])
		if earlier, twice := first[key]; twice && fault == nil {
			fault = faultAt(keyField, fmt.Sprintf("repeats %v, which %s[%d] has already", key, name, earlier))
		}
		if fault != nil {
			return fault.within(name, i)
		}
		first[key] = i
	}
	return nil
}

func required[T comparable](field string, value optional[T]) *fault {
	if !value.Known {
		return missing(field)
	}
	return nil
}

func notNegative[T int | int32 | int64](field string, value optional[T]) *fault {
	if value.Value < 0 {
		return faultAt(field, "is negative")
	}
	return nil
}

func (e *voterEntry) check() (brokerID, *fault) {
	return e.ID.Value, cmp.Or(required("id", e.ID), required("alive", e.Alive))
}

func (e *brokerEntry) check() (brokerID, *fault) {
	switch e.Membership {
	case cluster.Active, cluster.Cordoned, cluster.Draining, cluster.Maintenance, cluster.Unregistered:
	default:
		return 0, faultAt("membership", "must be cordoned, draining, maintenance or unregistered, or left out")
	}
	return e.ID.Value, cmp.Or(required("id", e.ID), required("alive", e.Alive),
		notNegative("disk_total_bytes", e.DiskTotal), notNegative("disk_free_bytes", e.DiskFree), notNegative("min_isr", e.MinISR),
		checkList("dirs", e.Dirs, "path", (*dirEntry).check))
}

func (e *dirEntry) check() (string, *fault) {
	if e.Path == "" {
		return "", faultAt("path", "is missing or empty")
	}
	if e.Total.Known && e.Free.Value > e.Total.Value {
		return "", faultAt("free_bytes", "is more than total_bytes")
	}
	return e.Path, cmp.Or(notNegative("total_bytes", e.Total), notNegative("free_bytes", e.Free))
}

func (e *topicEntry) check(flavor cluster.Flavor) (string, *fault) {
	name := plain(e.Name)
	switch {
	case name == "":
		return "", faultAt("name", "is missing or empty")
	case e.Partitions == nil:
		return "", missing("partitions")
	case min(e.Retention.Millis.Value, e.Retention.Bytes.Value) < cluster.Unlimited:
		return "", faultAt("retention", "has a negative limit: write -1 for none")
	}
	return name, cmp.Or(notNegative("min_isr", e.MinISR), notNegative("observers", given(e.Observers)),
		checkList("partitions", e.Partitions, "id", func(p *partitionEntry) (int32, *fault) {
			// Redpanda tells leaders and replicas in separate answers, which can disagree for a moment.
			if fault := p.check(); fault != nil || flavor == cluster.Redpanda {
				return p.ID.Value, fault
			}
			return p.ID.Value, p.checkAgreement()
		}))
}

func (e *partitionEntry) check() *fault {
	switch {
	case !e.ID.Known:
		return missing("id")
	case !e.Leader.Known || e.Leader.Value < cluster.NoBroker:
		return faultAt("leader", "must be a broker id, or -1 for none")
	case e.LeaderUnknown && e.Leader.Value != cluster.NoBroker:
		return faultAt("leader", "must be -1 where leader_unknown is set")
	case e.Replicas == nil:
		return missing("replicas")
	case e.ISR == nil:
		return missing("isr")
	case !slices.Contains(syncNames, e.Sync):
		return faultAt("sync", `must be "unknown" or "behind", or left out`)
	}
	for i, log := range e.Logs {
		if fault := cmp.Or(required("broker", log.Broker), notNegative("size_bytes", log.Size)); fault != nil {
			return fault.within("logs", i)
		}
	}
	return cmp.Or(notNegative("id", e.ID), notNegative("size_bytes", e.Size),
		notNegative("write_bytes_per_second", e.WriteRate), notNegative("read_bytes_per_second", e.ReadRate), repeats("replicas", e.Replicas), repeats("isr", e.ISR))
}

func (e *partitionEntry) checkAgreement() *fault {
	if leader := e.Leader.Value; leader != cluster.NoBroker && !slices.Contains(e.Replicas, brokerID(leader)) {
		return faultAt("leader", notReplica(brokerID(leader)))
	}
	for i, id := range e.ISR {
		if !slices.Contains(e.Replicas, id) {
			return faultAt("", notReplica(id)).within("isr", i)
		}
	}
	return nil
}

func notReplica(id brokerID) string {
	return fmt.Sprintf("is broker %d, which is not among the replicas", id)
}
