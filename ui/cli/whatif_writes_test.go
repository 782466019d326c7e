package cli_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"ballast/cluster/clustertest"
)

var whatIfSeeds = flag.Uint64("whatif", 60, "how many degraded clusters TestWhatIfAgreesWithWrites tries")

// TestWhatIfAgreesWithWrites builds each degraded cluster twice, stops brokers in one, and lets both recover.
// The verdict is held against what the two then do with acks=all writes.
func TestWhatIfAgreesWithWrites(t *testing.T) {
	if os.Getenv(clustertest.Variable) != "" {
		t.Skip("it needs the embedded cluster's faults")
	}
	useChosenProgram(t)
	met, ran := map[string]int{}, uint64(0)
	for seed := range *whatIfSeeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			ran++
			for _, kind := range tryWhatIf(t, seed) {
				met[kind]++
			}
		})
	}
	t.Log(met)
	for _, kind := range []string{"safe though hurt", "offline", "under min ISR", "weakened", "recovery harmed"} {
		if met[kind] == 0 && ran >= 60 {
			t.Errorf("no seed gave the case %q", kind)
		}
	}
}

type prediction struct {
	Safe    *bool
	Summary string
	Newly   struct {
		Offline     []spot
		UnderMinISR []spot `json:"under_min_isr"`
	}
	Weakened []spot
}

func (p prediction) exitCode() int {
	switch {
	case p.Safe == nil:
		return 1
	case *p.Safe:
		return 0
	}
	return 3
}

// tryWhatIf returns the kinds of case that the seed gave.
func tryWhatIf(t *testing.T, seed uint64) (kinds []string) {
	d, spared := degrade(t, seed), degrade(t, seed)
	running := d.running()
	d.random.Shuffle(len(running), func(i, j int) { running[i], running[j] = running[j], running[i] })
	stop := running[:1+d.random.IntN(3)/2]
	line := "whatif -o json --stop " + strings.ReplaceAll(strings.Trim(fmt.Sprint(stop), "[]"), " ", ",")

	var said prediction
	stdout, stderr, code := newOperator(t, d.Addr(running[len(running)-1])).try(line)
	if err := json.Unmarshal([]byte(stdout), &said); err != nil || code != said.exitCode() {
		t.Fatalf("ballast %s: exit code %d\n%s%s", line, code, stdout, stderr)
	}
	before, placed := d.services(), d.partitions()
	t.Logf("%s\nballast %s: %s", strings.Join(d.past, "\n"), line, said.Summary)

	for _, id := range stop {
		d.stop(id)
	}
	var offline, underMinISR, weakened []spot
	for at, now := range d.services() {
		switch {
		case now == unled && before[at] != unled:
			offline = append(offline, at)
		case now == refusesWrites && before[at] == takesWrites:
			underMinISR = append(underMinISR, at)
		case before[at] != takesWrites && slices.ContainsFunc(stop, func(id int32) bool { return slices.Contains(placed[at].Replicas, id) }):
			weakened = append(weakened, at)
		}
	}
	// One that goes offline may be listed as weakened too.
	said.Weakened = slices.DeleteFunc(said.Weakened, func(at spot) bool { return slices.Contains(offline, at) })
	for kind, lists := range map[string][2][]spot{
		"offline": {said.Newly.Offline, offline}, "under min ISR": {said.Newly.UnderMinISR, underMinISR}, "weakened": {said.Weakened, weakened},
	} {
		if listed, shown := inOrder(lists[0]), inOrder(lists[1]); listed != shown {
			t.Errorf("%s: whatif lists %s, but the writes show %s", kind, listed, shown)
		} else if len(lists[1]) > 0 {
			kinds = append(kinds, kind)
		}
	}
	harmedAtOnce := slices.Concat(offline, underMinISR, weakened)
	if (code == 3) != (len(harmedAtOnce) > 0) {
		t.Errorf("the exit code is %d, and these are harmed: %v", code, harmedAtOnce)
	}
	// Every fact can be read here, so all that whatif cannot know is when a move will end.
	if code == 1 && !slices.ContainsFunc(d.past, func(event string) bool { return strings.HasPrefix(event, "move") }) {
		t.Error("the verdict is unknown, though nothing moves")
	}

	harmed := harmedInRecovery(d, spared, stop)
	for _, at := range harmed {
		if code == 0 {
			t.Errorf("it is called safe, but %v recovers only if the brokers keep running: %+v", at, d.partitions()[at])
		} else if slices.Contains(weakened, at) {
			kinds = append(kinds, "recovery harmed")
		}
	}
	if code == 0 && slices.ContainsFunc(slices.Collect(maps.Values(before)), func(s service) bool { return s != takesWrites }) {
		kinds = append(kinds, "safe though hurt")
	}
	return kinds
}

// harmedInRecovery lets the lagging followers catch up, and then starts the brokers that were down before the stop.
// It lists the partitions that at either point serve worse than in the cluster that was spared.
func harmedInRecovery(d, spared *degraded, stop []int32) (harmed []spot) {
	compare := func() {
		unharmed := spared.services()
		for at, now := range d.services() {
			if now < unharmed[at] && !slices.Contains(harmed, at) {
				harmed = append(harmed, at)
			}
		}
	}
	d.healAll()
	spared.healAll()
	compare()
	for _, node := range d.Nodes() {
		if node.Down && !slices.Contains(stop, node.ID) {
			d.start(node.ID, false)
			spared.start(node.ID, false)
		}
	}
	compare()
	return harmed
}

func inOrder(spots []spot) string {
	var names []string
	for _, at := range spots {
		names = append(names, fmt.Sprintf("%s:%d", at.Topic, at.Partition))
	}
	slices.Sort(names)
	return fmt.Sprint(names)
}
