package demo

import (
	"fmt"
	"testing"

	"ballast/cluster"
	"ballast/cluster/clustertest"
	"ballast/cluster/kafka"
	"ballast/cluster/profile"
)

func TestOneTopicIsHot(t *testing.T) {
	t.Parallel()
	client, err := kafka.New(profile.Plaintext("demo", start(t, Options{}).Bootstrap()...))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	var meter cluster.RateMeter
	clustertest.Eventually(t, "the heat to show", func() error {
		s, err := client.Read(t.Context(), cluster.Query{Want: cluster.RateDetails})
		if err != nil {
			return err
		}
		meter.Observe(s)
		meter.Fill(s)
		hot, _ := s.Topic(hotTopic).Rates()
		if usual, _ := s.Topic("orders").Rates(); usual.Value == 0 || hot.Value < 10*usual.Value {
			return fmt.Errorf("%v against %v", hot, usual)
		}
		return nil
	})
}
