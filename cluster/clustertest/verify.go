package clustertest

import (
	"fmt"
	"maps"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Verify ends the writing and fails the test unless every acknowledged record
// is read back at the offset that it was given.
func (p *Producer) Verify(t testing.TB) {
	t.Helper()
	if lost := p.Lost(t); lost > 0 {
		t.Fatalf("%d of %d acknowledged records of %v were not read back", lost, p.Acked(), p.topics)
	}
}

// Lost ends the writing, reads the topics, and counts the acknowledged records
// that are not there.
func (p *Producer) Lost(t testing.TB) int {
	t.Helper()
	p.stop()
	p.mu.Lock()
	missing := maps.Clone(p.acked)
	p.mu.Unlock()

	client, err := p.cluster.newClient(kgo.ConsumeTopics(p.topics...))
	must(t, "create a consumer", err)
	defer client.Close()
	unread := p.ends(t, kadm.NewClient(client))

	ctx, cancel := bounded()
	defer cancel()
	for len(unread) > 0 {
		fetches := client.PollFetches(ctx)
		must(t, fmt.Sprintf("read up to %v", unread), ctx.Err())
		for record := range fetches.RecordsAll() {
			at := positionOf(record)
			if missing[at] == string(record.Value) {
				delete(missing, at)
			}
			if at.offset+1 >= unread[at.partitionKey] {
				delete(unread, at.partitionKey)
			}
		}
	}
	return len(missing)
}

// ends returns the high watermark of each partition that holds records.
func (p *Producer) ends(t testing.TB, admin *kadm.Client) map[partitionKey]int64 {
	t.Helper()
	ends := map[partitionKey]int64{}
	Eventually(t, "end offsets", func() error {
		ctx, cancel := bounded()
		defer cancel()
		listed, err := admin.ListEndOffsets(ctx, p.topics...)
		if err != nil {
			return err
		}
		listed.Each(func(end kadm.ListedOffset) {
			if end.Offset > 0 {
				ends[partitionKey{end.Topic, end.Partition}] = end.Offset
			}
		})
		return listed.Error()
	})
	return ends
}
