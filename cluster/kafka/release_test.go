package kafka

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

func offering(versions *kversion.Versions) *features {
	resp := kmsg.NewPtrApiVersionsResponse()
	versions.EachMaxKeyVersion(func(key, newest int16) {
		resp.ApiKeys = append(resp.ApiKeys, kmsg.ApiVersionsResponseApiKey{ApiKey: key, MaxVersion: newest})
	})
	versions.EachSupportedFeature(func(name string, oldest, newest int16) {
		resp.SupportedFeatures = append(resp.SupportedFeatures, kmsg.ApiVersionsResponseSupportedFeature{Name: name, MinVersion: oldest, MaxVersion: newest})
	})
	return &features{resp: resp}
}

func TestReleaseIsNamedOnlyWhenCertain(t *testing.T) {
	for _, release := range []string{"2.4", "2.8", "3.2", "3.3", "3.4", "3.6", "3.9", "4.0", "4.4"} {
		if got := offering(kversion.FromString(release)).identifyRelease(); got != release {
			t.Errorf("%s is taken for %q", release, got)
		}
	}
	future := kversion.V4_4_0()
	future.SetMaxKeyVersion(kmsg.Metadata.Int16(), 99)
	if got := offering(future).identifyRelease(); got != "" {
		t.Errorf("a later release is taken for %q", got)
	}
}
