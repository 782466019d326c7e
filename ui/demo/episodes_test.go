package demo

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/clustertest"
	"ballast/cluster/profile"
	"ballast/ui/session"
)

func mustDo(t *testing.T, c *Cluster, command string) {
	t.Helper()
	if err := c.Do(command); err != nil {
		t.Fatal(err)
	}
}

func TestAHeatedBrokerLeadsATopicThatManyGroupsRead(t *testing.T) {
	t.Parallel()
	c := start(t, Options{Empty: true})
	mustDo(t, c, "heat 2")
	if err := c.Do("heat 3"); err == nil || !strings.Contains(err.Error(), "exists already") {
		t.Errorf("a second sale: %v", err)
	}
	clustertest.Eventually(t, "the groups to read", func() error {
		s, reading := look(t, c), 0
		for i := range s.Groups {
			if offset, _ := s.Groups[i].Offset(cluster.PartitionID{Topic: saleTopic}); offset.Lag().Known {
				reading++
			}
		}
		if reading != saleGroups {
			return fmt.Errorf("%d groups read", reading)
		}
		return nil
	})
	s := look(t, c)
	for _, p := range s.Topic(saleTopic).Partitions {
		racks := map[string]bool{}
		for _, id := range p.Replicas {
			racks[s.Broker(id).Rack] = true
		}
		if p.Leader != 2 || len(racks) != 3 {
			t.Errorf("partition %d is on %v, led by %d", p.ID, p.Replicas, p.Leader)
		}
	}
}

func TestAColleaguesJobShowsInAnotherStateDirectory(t *testing.T) {
	t.Parallel()
	c := start(t, Options{})
	if err := c.Do("hand-over 9"); err == nil || look(t, c).Topic(cluster.JournalTopic) != nil {
		t.Errorf("for a broker that does not exist: %v", err)
	}
	mustDo(t, c, "hand-over 4")
	own, err := session.Open(profile.Plaintext("demo", c.Bootstrap()...), session.Options{StateDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer own.Close()
	clustertest.Eventually(t, "the job to show", func() error {
		jobs, err := own.Jobs(t.Context())
		if err == nil && !slices.ContainsFunc(jobs, func(s *job.Status) bool { return s.Kind == actions.Decommission && s.By == "colleague" }) {
			return fmt.Errorf("%d other jobs", len(jobs))
		}
		return err
	})
}

func TestAFrozenBrokerAnswersOnlyOnceThawed(t *testing.T) {
	t.Parallel()
	c := start(t, Options{Empty: true})
	mustDo(t, c, "freeze 3")
	if look(t, c).Answers(3) {
		t.Error("it answers while frozen")
	}
	if err := c.Do("start 3"); err == nil || !strings.Contains(err.Error(), "thaw") {
		t.Errorf("starting it: %v", err)
	}
	mustDo(t, c, "thaw 3")
	clustertest.Eventually(t, "the broker to answer", func() error {
		if !look(t, c).Answers(3) {
			return errors.New("it is silent")
		}
		return nil
	})
}
