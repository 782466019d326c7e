package clustertest

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The marker is the quota of a client that does not exist, since that changes nothing that a test looks at.
const (
	markerEntity = "client-id"
	markerClient = "clustertest-marker"
	markerQuota  = "request_percentage"
)

var markersSet atomic.Int64

// WaitApplied waits until every running broker acts on all that the controller has decided so far. A KRaft broker
// shows a change in its answers first, and only then hands it to its replicas. It needs an active controller.
func (c *Cluster) WaitApplied(t testing.TB) {
	t.Helper()
	if !c.Real() || c.ZooKeeper() {
		return
	}
	// A broker takes one batch of changes at a time. Once it shows the second marker, it has finished the first one's batch.
	for range 2 {
		marker := float64(markersSet.Add(1))
		Eventually(t, "a marker to be set", func() error { return c.setMarker(marker) })
		for _, id := range c.Running() {
			Eventually(t, fmt.Sprintf("broker %d to show the marker", id), func() error { return c.showsMarker(id, marker) })
		}
	}
}

func (c *Cluster) setMarker(marker float64) error {
	response, err := c.Request(c.Running()[0], &kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: markerEntity, Name: new(markerClient)}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: markerQuota, Value: marker}},
	}}})
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.(*kmsg.AlterClientQuotasResponse).Entries[0].ErrorCode)
}

func (c *Cluster) showsMarker(id int32, marker float64) error {
	response, err := c.Request(id, &kmsg.DescribeClientQuotasRequest{
		Components: []kmsg.DescribeClientQuotasRequestComponent{{EntityType: markerEntity, Match: new(markerClient)}},
	})
	if err != nil {
		return err
	}
	if shown := response.(*kmsg.DescribeClientQuotasResponse).Entries; len(shown) == 0 || shown[0].Values[0].Value < marker {
		return fmt.Errorf("it shows %v, want %v", shown, marker)
	}
	return nil
}
