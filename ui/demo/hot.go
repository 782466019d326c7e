package demo

import (
	"bytes"
	"math/rand/v2"

	"github.com/twmb/franz-go/pkg/kgo"
)

const hotTopic = "clickstream"

// hotPartitions get half of the hot topic's records. With six brokers they have the same leader.
var hotPartitions = [...]int32{0, 6}

// heat makes a record of the hot topic large, and sends it to a hot partition half of the time. The topic is then
// written at a fifth of the demo's throttle, so that its partitions can still be moved.
func heat(record *kgo.Record, throttle int64, random *rand.Rand) {
	const recordsPerSecond, largest = 32, 8 << 10
	record.Value = append(record.Value, bytes.Repeat([]byte{' '}, int(min(throttle/5/recordsPerSecond, largest)))...)
	if random.IntN(2) == 0 {
		record.Partition = hotPartitions[random.IntN(len(hotPartitions))]
	}
}
