package clusterfile

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"ballast/cluster"
)

func TestGroupsAndRetentionArePinned(t *testing.T) {
	file := fixture(t, "snapshot-v1-groups.json")
	s := readSnapshot(t, file)
	if got := written(t, s); !bytes.Equal(got, file) {
		t.Errorf("written again: %s", got)
	}
	if g := s.Group("billing"); g.Lag().Total() != cluster.Known[int64](60) || g.MemberCount != cluster.Known(1) || g.Topics[0].Offsets[1].Member != -1 {
		t.Errorf("%+v", g)
	}
	if g := s.Group("reports"); g.Coordinator != cluster.NoBroker || g.MemberCount.Known || s.GroupsComplete() {
		t.Errorf("%+v", g)
	}
	if got := s.Topic("orders").Retention.Time(); got != cluster.Known(7*24*time.Hour) {
		t.Errorf("retention %v", got)
	}
}

func TestImpossibleGroupsAreRefused(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{`"member":0`, `"member":1`, "groups[0].topics[0].offsets[0].member is not a position"},
		{`"committed":40`, `"committed":-4`, "committed is negative"},
		{`{"partition":1}`, `{"partition":0}`, "repeats 0"},
		{`"reports"`, `"billing"`, "groups[1].name repeats billing"},
		{`"bytes":-1`, `"bytes":-2`, "retention has a negative limit"},
	} {
		file := strings.Replace(string(fixture(t, "snapshot-v1-groups.json")), test.old, test.new, 1)
		if _, err := ReadSnapshot(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: %v", test.new, err)
		}
	}
}
