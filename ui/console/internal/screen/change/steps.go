package change

import (
	"fmt"
	"strings"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/show"
)

func newTopicText(t cluster.NewTopic) string {
	orDefault := func(n int) string {
		if n > 0 {
			return units.Number(n)
		}
		return "default"
	}
	return fmt.Sprintf("%s (partitions %s, RF %s, min ISR %s)", t.Name, orDefault(t.Partitions), orDefault(t.RF), orDefault(t.MinISR))
}

// SettingText is a change of one setting in words.
func SettingText(change cluster.SettingChange) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", change.Edit, change.Name, change.Value)) + " on " + change.Resource.String()
}

// stepTexts lists what a job would do, in the order in which it would.
func stepTexts(s actions.Steps) []string {
	var texts []string
	step := func(count int, text string) {
		if count > 0 {
			texts = append(texts, text)
		}
	}
	on := func(verb string, ids []cluster.BrokerID) { step(len(ids), verb+" "+show.Brokers(ids)) }
	step(len(s.Cancels), "Cancel "+units.Count(len(s.Cancels), "open move"))
	on("Lift the cordon of", s.Uncordon)
	step(len(s.Create), "Create topic "+show.FirstOf(s.Create, 4, newTopicText))
	step(len(s.Settings), show.Capital(show.FirstOf(s.Settings, 4, SettingText)))
	step(len(s.Borrowed), "For the length of the copy, "+show.FirstOf(s.Borrowed, 4, SettingText))
	on("Cordon", s.Cordon)
	step(len(s.Moves), "Reassign "+units.Count(len(s.Moves), "partition"))
	step(len(s.Elections), "Elect the preferred leader of "+show.FirstOf(s.Elections, 4, cluster.PartitionID.String))
	step(len(s.UncleanElections), "Hold an unclean election for "+show.FirstOf(s.UncleanElections, 4, cluster.PartitionID.String))
	on("Have the server take back", s.Native.Undrain)
	on("Have the server drain", s.Native.Drain)
	step(len(s.Native.Rescale), "Have the server change the RF of "+show.FirstOf(s.Native.Rescale, 4, func(r actions.Rescale) string { return r.Topic }))
	step(len(s.Native.Transfers), "Transfer the leadership of "+units.Count(len(s.Native.Transfers), "partition"))
	on("Start maintenance of", s.Native.EnterMaintenance)
	on("End maintenance of", s.Native.LeaveMaintenance)
	on("Prove that nothing is left on", s.Empty)
	on("Once stopped, unregister", s.Unregister)
	if s.EndJob != "" {
		texts = append(texts, "End the job")
	}
	return texts
}
