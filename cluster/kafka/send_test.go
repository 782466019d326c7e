package kafka_test

import (
	"cmp"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/kafka"
)

var orders0 = cluster.PartitionID{Topic: "orders"}

func alter(t *testing.T, client *kafka.Client, r cluster.Resource, name, value string) error {
	failed, err := client.Alter(t.Context(), []cluster.SettingChange{{Resource: r, Name: name, Edit: cluster.Set, Value: value}})
	return cmp.Or(err, failed[r])
}

func reassign(t *testing.T, client *kafka.Client) error {
	failed, err := client.Reassign(t.Context(), []cluster.Assignment{{PartitionID: orders0, Replicas: ids{1, 2, 4}}})
	return cmp.Or(err, failed[orders0])
}

var changes = map[string]struct {
	key  kmsg.Key
	send func(*testing.T, *kafka.Client) error
}{
	"reassign": {kmsg.AlterPartitionAssignments, reassign},
	"elect": {kmsg.ElectLeaders, func(t *testing.T, c *kafka.Client) error {
		_, err := c.ElectPreferred(t.Context(), []cluster.PartitionID{orders0})
		return err
	}},
	"create": {kmsg.CreateTopics, func(t *testing.T, c *kafka.Client) error {
		return c.CreateTopic(t.Context(), cluster.NewTopic{Name: "new"})
	}},
	"unregister": {kmsg.UnregisterBroker, func(t *testing.T, c *kafka.Client) error { return c.Unregister(t.Context(), 5) }},
	"topic": {kmsg.IncrementalAlterConfigs, func(t *testing.T, c *kafka.Client) error {
		return alter(t, c, cluster.TopicResource("orders"), cluster.MinISRKey, "2")
	}},
	"broker": {kmsg.IncrementalAlterConfigs, func(t *testing.T, c *kafka.Client) error {
		return alter(t, c, cluster.BrokerResource(2), cluster.LeaderRateKey, "1000")
	}},
}

// withoutForwarding makes the brokers look like those of ZooKeeper, whose changes go straight to the controller.
func withoutForwarding(_ string, resp kmsg.Response) {
	if r, ok := resp.(*kmsg.ApiVersionsResponse); ok {
		r.ApiKeys = slices.DeleteFunc(r.ApiKeys, func(api kmsg.ApiVersionsResponseApiKey) bool { return api.ApiKey == kmsg.DescribeQuorum.Int16() })
	}
}

func TestChangeWithoutAnAnswerIsSentOnce(t *testing.T) {
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			lost, direct := always(answerLost, change.key), always(answerLost, change.key)
			direct.rewrite = withoutForwarding
			for _, trouble := range []conditions{lost, direct, {slow: map[kmsg.Key]time.Duration{change.key: time.Minute}}} {
				simulate(t, func(t *testing.T, s *sim) {
					s.set(trouble)
					err := change.send(t, s.connect())
					time.Sleep(2 * time.Minute)
					if sent := s.brokers.Requests()[change.key]; sent != 1 || !errors.Is(err, cluster.ErrOutcomeUnknown) || errors.Is(err, cluster.ErrRejected) {
						t.Errorf("sent %d times: %v", sent, err)
					}
				})
			}
		})
	}
}

func TestChangeThatWasNotSentSaysSo(t *testing.T) {
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, s *sim) {
				client := s.connect()
				read(t, client, cluster.Query{})
				s.set(always(held, kmsg.ApiVersions))
				err := change.send(t, client)
				if sent := s.brokers.Requests()[change.key]; sent != 0 || !errors.Is(err, cluster.ErrUnreachable) || errors.Is(err, cluster.ErrOutcomeUnknown) {
					t.Errorf("sent %d times: %v", sent, err)
				}
			})
		})
	}
}

func TestChangeOutlivesARestartOfItsBroker(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		client, send := s.connect(), changes["topic"].send
		s.ok(send(t, client))
		s.ok(errors.Join(s.brokers.Stop(1), s.brokers.Start(1)))
		s.ok(send(t, client))
		s.ok(s.brokers.Stop(1))
		s.ok(send(t, client))
	})
}

func TestErrorCodesOfAChange(t *testing.T) {
	meanings := []error{cluster.ErrRejected, cluster.ErrRetriable, cluster.ErrOutcomeUnknown, cluster.ErrUnreachable, cluster.ErrNoController}
	for code, want := range map[*kerr.Error][]error{
		kerr.InvalidReplicaAssignment: {cluster.ErrRejected},
		kerr.UnknownServerError:       {cluster.ErrRejected},
		kerr.ThrottlingQuotaExceeded:  {cluster.ErrRetriable},
		kerr.LeaderNotAvailable:       {cluster.ErrRetriable},
		kerr.RequestTimedOut:          {cluster.ErrNoController, cluster.ErrOutcomeUnknown},
	} {
		simulate(t, func(t *testing.T, s *sim) {
			s.set(rewriting(func(r *kmsg.AlterPartitionAssignmentsResponse) { r.Topics[0].Partitions[0].ErrorCode = code.Code }))
			err := reassign(t, s.connect())
			for _, meaning := range meanings {
				if errors.Is(err, meaning) != slices.Contains(want, meaning) {
					t.Errorf("%s: is %q: %t", code.Message, meaning, errors.Is(err, meaning))
				}
			}
		})
	}
}
