package report

import (
	"fmt"
	"strings"
	"time"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
)

// steps spells a plan's changes in the order in which a job makes them.
func steps(s actions.Steps) []string {
	var lines []string
	counted := func(n int, format, noun string) {
		if n > 0 {
			lines = append(lines, fmt.Sprintf(format, units.Count(n, noun)))
		}
	}
	onBrokers := func(list []cluster.BrokerID, format string) {
		if len(list) > 0 {
			lines = append(lines, fmt.Sprintf(format, brokerNames(list)))
		}
	}
	counted(len(s.Cancels), "Cancel %s", "open move")
	onBrokers(s.Uncordon, "Lift the cordon from %s")
	for _, t := range s.Create {
		lines = append(lines, creation(t))
	}
	lines = append(lines, few(settingChanges(s.Settings), "")...)
	lines = append(lines, few(settingChanges(s.Borrowed), ", until the copy ends")...)
	onBrokers(s.Cordon, "Cordon %s against new replicas")
	counted(len(s.Moves), "Reassign %s", "partition")
	counted(len(s.Elections), "Hand %s to the preferred leader", "partition")
	counted(len(s.UncleanElections), "Hold an unclean election for %s", "partition")
	onBrokers(s.Native.Undrain, "Have the server recommission %s")
	onBrokers(s.Native.Drain, "Have the server drain %s")
	counted(len(s.Native.Rescale), "Have the server change the RF of %s", "topic")
	counted(len(s.Native.Transfers), "Transfer the leadership of %s", "partition")
	onBrokers(s.Native.EnterMaintenance, "Put %s into maintenance")
	onBrokers(s.Native.LeaveMaintenance, "Take %s out of maintenance")
	onBrokers(s.Empty, "Prove %s empty")
	onBrokers(s.Unregister, "Unregister %s, once stopped")
	return lines
}

func few(lines []string, suffix string) []string {
	if rest := len(lines) - fewRows; rest > 1 {
		lines = append(lines[:fewRows], "Change "+units.Count(rest, "more setting"))
	}
	for i := range lines {
		lines[i] += suffix
	}
	return lines
}

func brokerNames(list []cluster.BrokerID) string {
	if len(list) == 1 {
		return "broker " + list[0].String()
	}
	return "brokers " + cluster.JoinIDs(list)
}

func creation(t cluster.NewTopic) string {
	partitions, rf, minISR := "the default partition count", "the default RF", "inherited min ISR"
	if t.Partitions > 0 {
		partitions = units.Count(t.Partitions, "partition")
	}
	if t.RF > 0 {
		rf = fmt.Sprintf("RF %d", t.RF)
	}
	if t.MinISR > 0 {
		minISR = fmt.Sprintf("min ISR %d", t.MinISR)
	}
	return fmt.Sprintf("Create topic %s with %s, %s and %s", t.Name, partitions, rf, minISR)
}

func settingChanges(changes []cluster.SettingChange) []string {
	lines := make([]string, len(changes))
	for i, c := range changes {
		switch c.Edit {
		case cluster.Delete:
			lines[i] = fmt.Sprintf("Remove %s from %s", c.Name, c.Resource)
		case cluster.Append:
			lines[i] = fmt.Sprintf("Add %s to %s of %s", c.Value, c.Name, c.Resource)
		case cluster.Subtract:
			lines[i] = fmt.Sprintf("Take %s out of %s of %s", c.Value, c.Name, c.Resource)
		default:
			lines[i] = fmt.Sprintf("Set %s of %s to %s", c.Name, c.Resource, c.Value)
		}
	}
	return lines
}

func about(d time.Duration) string {
	if d < time.Second {
		return "under a second of copying"
	}
	return "about " + units.Duration(d)
}

func all(names []string) string { return strings.Join(names, ", ") }
