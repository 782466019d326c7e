package session

import "testing"

func TestTheCollectorIsTightenedOnlyForALargeClusterAndYieldsToTheUser(t *testing.T) {
	for _, test := range []struct {
		partitions int
		variables  map[string]string
		want       bool
	}{
		{largeCluster, nil, true},
		{largeCluster - 1, nil, false},
		{largeCluster, map[string]string{"GOGC": "100"}, false},
		{largeCluster, map[string]string{"GOMEMLIMIT": "1GiB"}, false},
	} {
		if got := wantsTighterCollector(test.partitions, func(name string) string { return test.variables[name] }); got != test.want {
			t.Errorf("%d partitions with %v: got %v", test.partitions, test.variables, got)
		}
	}
}
