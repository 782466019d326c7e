package actions

import (
	"slices"
	"strings"
	"testing"

	"ballast/cluster"
)

func TestAudit(t *testing.T) {
	const sound = "123 234 342"
	first := func(change func(*cluster.Topic)) []edit {
		return []edit{func(s *cluster.Snapshot) { change(&s.Topics[0]) }}
	}
	override := func(s *cluster.Snapshot) {
		s.Topics[0].MinISRSource, s.DefaultMinISR = cluster.FromTopic, cluster.Known(2)
	}
	throttled := func(s *cluster.Snapshot) { s.Broker(1).LeaderRate, s.Topics[0].FollowerThrottled = 5, "*" }
	unrestored := []cluster.SettingChange{{Resource: cluster.BrokerResource(2), Name: cluster.LeaderRateKey, Edit: cluster.Set, Value: "7"}}
	for _, c := range []struct {
		name    string
		minISR  int
		layout  string
		edits   []edit
		history History
		want    string // every finding, the worst first
		command string // in the first one's
	}{
		{name: "sound", minISR: 2, layout: sound},
		{"RF 1", 1, "1 2 3 4", nil, History{}, "danger:rf-1", "ballast scale --rf 3 t"},
		{"RF 1 under min ISR 2", 2, "1 2 3 4", nil, History{}, "danger:rf-1 danger:min-isr-at-rf", "--lower-min-isr"},
		{"min ISR 1", 1, sound, nil, History{}, "warning:min-isr-1", "ballast topics set t --min-isr 2"},
		{"min ISR 1 at RF 2", 1, "12 34", nil, History{}, "warning:min-isr-1", "ballast scale --rf 3 t"},
		{"min ISR at RF", 3, sound, nil, History{}, "warning:min-isr-at-rf", "--min-isr 2"},
		{"needless override", 2, sound, []edit{override}, History{}, "info:min-isr-override", "--min-isr inherit"},
		{"an override to change, not to drop", 1, sound, first(func(t *cluster.Topic) { t.MinISRSource = cluster.FromTopic }), History{}, "warning:min-isr-1", "--min-isr 2"},
		{"mixed RF", 2, "123 2341", nil, History{}, "warning:mixed-rf", "--rf 4"},
		{"a move that cannot be listed", 2, "123 1243/123", []edit{denied(cluster.Moves)}, History{}, "warning:unchecked", ""},
		{"crowded", 2, "124 234 321", nil, History{}, "warning:rack-crowding", "ballast rebalance"},
		{"all in one rack", 2, "14 23", nil, History{}, "danger:rack-crowding warning:min-isr-at-rf", "ballast rebalance"},
		{"no rack", 2, "123 234", []edit{func(s *cluster.Snapshot) {
			s.Brokers = append(s.Brokers, s.Brokers[3])
			s.Brokers[4].ID, s.Brokers[4].Rack = 5, ""
		}}, History{}, "warning:no-rack", ""},
		{"unclean", 2, sound, first(func(t *cluster.Topic) { t.Unclean = true }), History{}, "danger:unclean-election", "ballast configure topic:t unclean.leader.election.enable=false"},
		{"idle throttle", 2, sound, []edit{throttled}, History{}, "warning:idle-throttle", "ballast configure broker:1 leader.replication.throttled.rate=inherit"},
		{"a job's throttle", 2, sound, []edit{throttled}, History{Unfinished: &UnfinishedJob{}}, "", ""},
		{"a forgotten job's", 2, sound, []edit{throttled}, History{Unfinished: &UnfinishedJob{ID: "j", Undriven: true}}, "warning:interrupted-job", "jobs resume j"},
		{"disk full", 2, sound, []edit{diskFree(2, 10)}, History{}, "danger:disk-full", ""},
		{"failed disk", 2, sound, []edit{func(s *cluster.Snapshot) { s.Broker(1).OfflineDirs = 1 }}, History{}, "danger:offline-dir", ""},
		{"skew", 2, strings.Repeat("123 ", 20) + "234", nil, History{}, "warning:skew info:lopsided-topic info:leader-skew", "ballast rebalance"},
		{"empty broker", 2, "123 231 312 123", nil, History{}, "info:empty-broker", "--onto 4"},
		{"rejoined", 2, sound, nil, History{Unregistered: ids{4}}, "warning:rejoined", "ballast decommission 4"},
		{"rejoined empty", 2, "123", nil, History{Leaving: ids{4}, Unregistered: ids{4}}, "warning:rejoined", "ballast decommission 4 --unregister"},
		{"retired", 2, "123", []edit{down(4)}, History{}, "info:retired", "ballast unregister 4"},
		{"unrestored", 2, sound, nil, History{Unrestored: unrestored}, "warning:unrestored", "leader.replication.throttled.rate=7"},
		{"unrestored by a known job", 2, sound, nil, History{Unrestored: unrestored, Owing: []string{"j"}}, "warning:unrestored", "ballast jobs resume j"},
		{"denied", 2, sound, []edit{denied(cluster.Configs)}, History{}, "warning:unchecked", ""},
		{"Redpanda", 1, sound, []edit{redpanda, func(s *cluster.Snapshot) { s.RackAware = cluster.Known(false) }}, History{}, "warning:rack-awareness", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := edited(testCluster("abca", topic("t", c.minISR, c.layout)), c.edits...)
			findings := Audit(s, c.history)
			var got []string
			for _, f := range findings {
				t.Logf("%s %v | %s | %s | %s", f.Summary, f.AtFault, f.Consequence, f.Fix, f.Command)
				got = append(got, string(f.Severity)+":"+f.Name)
				if f.Consequence == "" || f.Fix == "" {
					t.Errorf("%s lacks a consequence or a fix", f.Name)
				}
				if f.Request != nil && f.Name != "disk-full" {
					if plan := mustPrepare(t, s, c.history, *f.Request); plan.Refused() || plan.Idle() {
						t.Errorf("the fix of %s cannot run: %s", f.Name, asJSON(t, plan.Checks))
					}
				}
			}
			if !slices.Equal(got, strings.Fields(c.want)) || Dangerous(findings) != strings.HasPrefix(c.want, "danger") {
				t.Fatalf("got %v, want %s", got, c.want)
			}
			if c.command != "" && !strings.Contains(findings[0].Command, c.command) {
				t.Errorf("command %q lacks %q", findings[0].Command, c.command)
			}
		})
	}
}
