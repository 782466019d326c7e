package cluster

import (
	"slices"
	"testing"
)

func TestTakeoversNameWhoWouldLeadAndWhatTheyWouldSend(t *testing.T) {
	s := one(Known(1), Partition{Leader: 1, Replicas: ids{1, 3, 2}, ISR: ids{1, 2, 3}, WriteRate: Known[int64](10), ReadRate: Known[int64](5)})
	want := []Takeover{{Broker: 3, LeadersAfter: 1, OutBefore: Known[int64](0), OutAfter: Known[int64](15)}}
	if got := s.WhatIf(ids{1}).Takeovers(s); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := s.WhatIf(ids{2}).Takeovers(s); len(got) > 0 {
		t.Errorf("a follower hands over %+v", got)
	}
}
