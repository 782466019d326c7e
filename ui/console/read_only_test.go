package console

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"ballast/actions/job"
	"ballast/cluster"
	"ballast/ui/console/internal/keys"
)

func withMisplacedLeader() *standIn {
	s := sample()
	_, p := s.Partition(orders0)
	p.Leader = 5
	return showing(s)
}

func withDemotedBroker() *standIn {
	s := sample()
	s.Broker(2).Demoted = true
	return showing(s)
}

func withEmptyFailedDisk() *standIn {
	s := sample()
	s.Broker(5).OfflineDirs = 1
	return showing(s)
}

func withDrainedBroker(alive bool) func() *standIn {
	return func() *standIn {
		s := sample()
		s.Brokers = append(s.Brokers, cluster.Broker{ID: 7, Rack: "a", Alive: alive, Membership: cluster.Draining})
		c := showing(s)
		c.reading.History.Leaving = ids{7}
		return c
	}
}

func withPausedJob() *standIn {
	c := interrupted()
	c.jobs[0].State = job.Paused
	return c
}

// advisedChanges lists the keys that the screen says to press, and that would change the cluster.
func advisedChanges(r *rig) (advised []string) {
	for _, match := range regexp.MustCompile(`[Pp]ress (\S+)`).FindAllStringSubmatch(strings.Join(strings.Fields(r.text()), " "), -1) {
		for _, group := range keys.Groups() {
			if slices.ContainsFunc(group.Bindings, func(b keys.Binding) bool { return b.Changes && b.Keys[0] == match[1] }) {
				advised = append(advised, match[1])
			}
		}
	}
	return advised
}

func TestAReadOnlyConsoleAdvisesNoKeyThatIsOff(t *testing.T) {
	for _, test := range []struct {
		cluster     func() *standIn
		keys, wants string
	}{
		{withMisplacedLeader, "", "Elect the preferred leaders"},
		{withDemotedBroker, "", "When the maintenance is over, promote"},
		{func() *standIn { s := sample(); s.Topics = nil; return showing(s) }, "", "This user sees no topic."},
		{outage, "", "elect a replica that is out of sync. That loses records."},
		{failedDisk, "", "Rebuild the lost replicas on other brokers."},
		{failedDisk, "2 right", "Its replica of orders:0."},
		{withEmptyFailedDisk, "", "and then restart the broker."},
		{withPausedJob, "esc", "is paused. Press 6 to see the job."}, // an operator is first asked to resume it
		{func() *standIn { return showing(withStopped(sample(), 5)) }, "", "If that is not possible, decommission"},
		{deadVoter, "", "Bring back controller 102"},
		{busy, "", "Traffic is uneven"},
		{withDrainedBroker(true), "", "Once a broker has stopped, unregister it."},
		{withDrainedBroker(false), "", "The last step is to unregister."},
	} {
		t.Run(test.wants, func(t *testing.T) {
			if r := newRig(t, test.cluster(), Options{}).keys(test.keys); len(advisedChanges(r)) == 0 {
				t.Errorf("an operator is advised no key:\n%s", r.text())
			}
			viewed := test.cluster()
			viewed.readOnly = "you are a viewer"
			r := newRig(t, viewed, Options{}).keys(test.keys)
			if advised := advisedChanges(r); len(advised) > 0 {
				t.Fatalf("a viewer is advised %v:\n%s", advised, r.text())
			}
			r.shows(test.wants)
		})
	}
}
