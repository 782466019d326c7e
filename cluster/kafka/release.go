package kafka

import (
	"fmt"
	"maps"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// release is the Kafka release of a broker, such as "4.4", or "" unless it is certain. No request tells it. Working it
// out is costly and brokers seldom differ, so each fingerprint is judged once.
func (c *Client) release(f *features) string {
	var fingerprint []byte
	for _, api := range f.resp.ApiKeys {
		fingerprint = append(fingerprint, byte(api.ApiKey), byte(api.MinVersion), byte(api.MaxVersion))
	}
	fingerprint = append(fingerprint, byte(newestMetadataVersion(kversion.FromApiVersionsResponse(f.resp))))
	c.mu.Lock()
	defer c.mu.Unlock()
	release, judged := c.releases[string(fingerprint)]
	if !judged {
		release = f.identifyRelease()
		c.releases[string(fingerprint)] = release
	}
	return release
}

// identifyRelease starts from franz-go's guess, which is the newest release that has the broker's requests. The one
// before may have the same, as 3.3 has those of 3.4.
func (f *features) identifyRelease() string {
	offered := kversion.FromApiVersionsResponse(f.resp)
	guess := offered.VersionGuess()
	var major, minor int
	if _, err := fmt.Sscanf(guess, "v%d.%d", &major, &minor); err != nil {
		return ""
	}
	earlier := fmt.Sprintf("v%d.%d", major, minor-1)
	for _, name := range []string{guess, earlier} {
		if known := kversion.FromString(name); known != nil && f.matches(offered, known) {
			return strings.TrimPrefix(name, "v")
		}
	}
	return ""
}

// matches tells neighbouring releases apart. With KRaft each raises metadata.version. With ZooKeeper the requests between
// brokers count too, which the guess leaves out.
func (f *features) matches(offered, known *kversion.Versions) bool {
	if f.forwards() {
		level := newestMetadataVersion(offered)
		return level > 0 && level == newestMetadataVersion(known)
	}
	return maps.Equal(betweenBrokers(offered), betweenBrokers(known))
}

func betweenBrokers(versions *kversion.Versions) map[kmsg.Key]int16 {
	newest := map[kmsg.Key]int16{}
	for _, key := range []kmsg.Key{kmsg.LeaderAndISR, kmsg.StopReplica, kmsg.UpdateMetadata} {
		newest[key], _ = versions.LookupMaxKeyVersion(key.Int16())
	}
	return newest
}

func newestMetadataVersion(versions *kversion.Versions) (level int16) {
	versions.EachSupportedFeature(func(name string, _, newest int16) {
		if name == "metadata.version" {
			level = newest
		}
	})
	return level
}
