package job

import (
	"slices"
	"strconv"
	"testing"

	"ballast/actions/job/internal/journal/file"
	"ballast/actions/job/internal/ledger"
	"ballast/cluster"
)

func TestWhichOldJobIsExpendable(t *testing.T) {
	made := func(id string, state State, facts ledger.Facts) *entry {
		return &entry{dir: file.Job(id), summary: summary{Status: &Status{ID: id, State: state}, Facts: facts}}
	}
	leaving := ledger.Facts{Leaving: []cluster.BrokerID{1}}
	for name, c := range map[string]struct {
		old        ledger.Facts
		newest     *entry
		awaited    []string
		expendable bool
	}{
		"nothing needs it":            {ledger.Facts{}, made("new", Running, ledger.Facts{}), nil, true},
		"a rollback awaits it":        {ledger.Facts{}, made("new", Interrupted, ledger.Facts{After: "old"}), nil, false},
		"a rollback is about to":      {ledger.Facts{}, made("new", Done, ledger.Facts{}), []string{"old"}, false},
		"an ended job says the same":  {leaving, made("new", Done, leaving), nil, true},
		"a job that may fail says so": {leaving, made("new", Running, leaving), nil, false},
	} {
		all := jobs{entries: []*entry{c.newest}}
		for n := range keptJobs {
			all.entries = append(all.entries, made(strconv.Itoa(n), Done, ledger.Facts{}))
		}
		all.entries = append(all.entries, made("old", Done, c.old))
		if got := slices.Contains(all.expendable(c.awaited...), "old"); got != c.expendable {
			t.Errorf("%s: expendable is %t", name, got)
		}
	}
}
