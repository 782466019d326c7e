package replica

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"pgregory.net/rapid"

	"ballast/broker/internal/batch"
)

func batchOf(records int) *batch.Batch { return batch.Build(0, make([][]byte, records)...) }

func all(l *Log) []Entry { return l.Between(0, math.MaxInt64) }

// Any log may become the leader, as after unclean elections. A follower that reconciles and then
// copies must hold, from its start on, just what the leader holds.
func TestFollowersConvergeOnAnyLeader(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var logs [3]Log
		leader, epoch := &logs[0], int32(0)
		pick := func(t *rapid.T) *Log { return &logs[rapid.IntRange(0, 2).Draw(t, "log")] }
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) { leader.Append(batchOf(rapid.IntRange(1, 3).Draw(t, "records")), epoch) },
			"elect":  func(t *rapid.T) { leader, epoch = pick(t), epoch+1 },
			"trim":   func(t *rapid.T) { leader.TrimTo(rapid.Int64Range(0, leader.End()).Draw(t, "start")) },
			"fetch": func(t *rapid.T) {
				follower := pick(t)
				if follower == leader {
					t.Skip()
				}
				follower.Reconcile(leader)
				entries, _ := leader.Read(follower.End(), leader.End(), rapid.Int64Range(1, 400).Draw(t, "bytes"))
				for _, e := range entries {
					follower.Append(e.Batch, e.Epoch)
				}
				var size int64
				for _, e := range all(follower) {
					size += e.Size()
				}
				want := leader.Between(follower.Start(), follower.End())
				if !slices.Equal(all(follower), want) || follower.End() > leader.End() || follower.Size() != size {
					t.Fatalf("follower %+v, leader %+v", *follower, *leader)
				}
			},
		})
	})
}

func TestClonesDoNotDisturbEachOther(t *testing.T) {
	var original Log
	for range 3 {
		original.Append(batchOf(1), 0)
	}
	clone := original.Clone()
	original.Append(batchOf(1), 1)
	clone.Append(batchOf(1), 2)
	if original.EpochAt(3) != 1 || clone.EpochAt(3) != 2 {
		t.Fatalf("epochs %d and %d", original.EpochAt(3), clone.EpochAt(3))
	}
}

func TestProducersSpotRepeatsAndGaps(t *testing.T) {
	sent := func(epoch int16, sequence int32) *batch.Batch {
		b := batchOf(2)
		b.ProducerID, b.ProducerEpoch, b.FirstSequence = 7, epoch, sequence
		return b
	}
	var log Log
	for sequence := int32(0); sequence < 12; sequence += 2 {
		log.Append(sent(1, sequence), 0)
	}
	producers := ProducersOf(&log)
	for name, test := range map[string]struct {
		batch  *batch.Batch
		repeat bool
		want   error
	}{
		"the next":              {sent(1, 12), false, nil},
		"five back":             {sent(1, 2), true, nil},
		"six back":              {sent(1, 0), false, kerr.OutOfOrderSequenceNumber},
		"a gap":                 {sent(1, 13), false, kerr.OutOfOrderSequenceNumber},
		"an old epoch":          {sent(0, 12), false, kerr.InvalidProducerEpoch},
		"a new epoch":           {sent(2, 0), false, nil},
		"a new epoch, not at 0": {sent(2, 12), false, kerr.OutOfOrderSequenceNumber},
	} {
		original, err := producers.Check(test.batch)
		if !errors.Is(err, test.want) || (original != nil) != test.repeat || test.repeat && original.Base != 2 {
			t.Errorf("%s: %+v, %v", name, original, err)
		}
	}
}
