package demo

import (
	"fmt"
	"testing"

	"ballast/cluster"
	"ballast/cluster/clustertest"
	"ballast/cluster/kafka"
	"ballast/cluster/profile"
)

func TestOneGroupLags(t *testing.T) {
	t.Parallel()
	client, err := kafka.New(profile.Plaintext("demo", start(t, Options{}).Bootstrap()...))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	clustertest.Eventually(t, "the lag to show", func() error {
		s, err := client.Read(t.Context(), cluster.Query{Want: cluster.Groups})
		if err != nil {
			return err
		}
		if g := s.Group(laggardGroup); g == nil || g.Idle() || g.Lag().Sum < 10*laggardBacklog || s.Group(consumerGroup) == nil {
			return fmt.Errorf("%+v", s.Groups)
		}
		return nil
	})
}
