package override

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ballast/cluster"
)

var (
	list = Key{cluster.TopicResource("t"), cluster.LeaderThrottledKey}
	rate = Key{cluster.BrokerResource(1), cluster.LeaderRateKey}
	set  = cluster.Known[string]
)

// edited is what Kafka 2.8 makes of an edit.
func edited(now Value, c cluster.SettingChange) Value {
	switch c.Edit {
	case cluster.Delete:
		return Value{}
	case cluster.Append:
		if now.Value == "" {
			return set("," + c.Value)
		}
		return join(without(slices.Concat(split(now), split(set(c.Value))), nil))
	case cluster.Subtract:
		return join(without(split(now), split(set(c.Value))))
	}
	return set(c.Value)
}

func pairs(first, count int) []string {
	var items []string
	for p := range count {
		items = append(items, Pair(int32(first+p), 1001))
	}
	return items
}

func TestListComesBackToTheLetter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.SampledFrom([]Value{{}, set(""), set("*"), set("2:1001, 0:7"), join(pairs(0, 3300))}).Draw(t, "before")
		overrides, now := Set{}, before
		how := rapid.SampledFrom([]Editing{InPlace, Whole}).Draw(t, "editing")
		readings := []Value{now}
		for range rapid.IntRange(1, 5).Draw(t, "rounds") {
			wanted := pairs(rapid.IntRange(0, 5000).Draw(t, "first"), rapid.SampledFrom([]int{0, 1, 5, 2000, 4000}).Draw(t, "count"))
			if edit, needed := overrides.Extend(list, now, wanted, how); needed {
				overrides.Enter(overrides.NoteFor(list, "uid", now, edit.Added...))
				now = edited(now, edit.Change)
			} else if edit, needed := overrides.Trim(list, now, wanted, how); needed {
				now = edited(now, edit.Change)
			}
			missing := without(slices.Concat(wanted, split(before)), split(now))
			if len(now.Value) > longestValue || now.Value != everything && len(missing) > 0 {
				t.Fatalf("the list has %d bytes and lacks %d pairs", len(now.Value), len(missing))
			}
			if hasEmptyItem(now) || now == set("") && before != now {
				t.Fatalf("the list is %.60q", now.Value)
			}
			readings = append(readings, now)
		}
		if o := overrides[list]; o != nil {
			if final, _ := o.Restoration(rapid.SampledFrom(readings).Draw(t, "a stale reading"), "uid"); final != before {
				t.Fatalf("it ends as %.60q", final.Value)
			}
		}
	})
}

func TestRestoration(t *testing.T) {
	for name, c := range map[string]struct {
		key               Key
		written           string
		before, now, want Value
		uid               string
	}{
		"an inherited value is inherited again": {rate, "5", Value{}, set("5"), Value{}, ""},
		"the operator's rate returns":           {rate, "5", set("9"), set("5"), set("9"), ""},
		"even if it was stripped":               {rate, "5", set("9"), Value{}, set("9"), ""},
		"a colleague's rate stays":              {rate, "5", set("9"), set("7"), set("7"), ""},
		"a colleague's pairs stay":              {list, "0:1", set("1:1"), set("1:1,0:1,2:2"), set("1:1,2:2"), ""},
		"a colleague's star stays alone":        {list, "0:1", set("1:1"), set("*"), set("*"), ""},
		"no empty override is left":             {list, "0:1", Value{}, set(""), Value{}, ""},
		"a new topic gets no old list":          {list, "0:1", set("1:1"), set("0:1"), Value{}, "new"},
		"nor an old minimum":                    {Key{list.Resource, cluster.MinISRKey}, "1", set("2"), Value{}, Value{}, "new"},
	} {
		overrides := Set{}
		overrides.Enter(overrides.NoteFor(c.key, "", c.before, c.written))
		if got, _ := overrides[c.key].Restoration(c.now, c.uid); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestStaleReadingIsNotTheOperatorsValue(t *testing.T) {
	overrides := Set{}
	overrides.Enter(overrides.NoteFor(rate, "", Value{}, "5"))
	overrides[rate].Restored = true
	if note := overrides.NoteFor(rate, "", set("5"), "6"); note.Before.Known {
		t.Errorf("the job's own rate would be put back: %+v", note)
	}
}

// A write can land on a topic that was re-created a moment before, and be trimmed before anyone knows.
func TestTrimmedListOfARecreatedTopicIsNotTheOperators(t *testing.T) {
	overrides := Set{}
	overrides.Enter(overrides.NoteFor(list, "old", Value{}, "0:1"))
	if note := overrides.NoteFor(list, "new", set(""), "0:2"); note.Before.Known {
		t.Errorf("an empty override would be put back: %+v", note)
	}
}

func TestListWithAnEmptyItemIsRepaired(t *testing.T) {
	overrides, broken := Set{}, set(",0:3")
	edit, _ := overrides.Extend(list, broken, []string{"0:3"}, InPlace)
	if want := list.Become(set("0:3")); edit.Change != want {
		t.Errorf("the edit is %+v", edit.Change)
	}
	overrides.Enter(overrides.NoteFor(list, "", broken))
	if final, _ := overrides[list].Restoration(set("0:3"), ""); final != set("0:3") {
		t.Errorf("it ends as %+v", final)
	}
}
