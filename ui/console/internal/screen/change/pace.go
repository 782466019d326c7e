package change

import (
	"fmt"
	"strconv"
	"strings"

	"ballast/actions"
	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
)

// ServerRuns reports an operation that the server plans and schedules by itself, so that there is less to ask.
func ServerRuns(c *screen.Cluster, kind actions.Kind) bool {
	return c.Snapshot.Can(cluster.ServerPlacement) && (kind == actions.Decommission || kind == actions.Scale)
}

// serverThrottles reports a pace that leaves the server's cluster-wide recovery rate as it is.
func serverThrottles(c *screen.Cluster, pace actions.Pace) bool {
	return c.Snapshot.Can(cluster.RecoveryRate) && !pace.ThrottleChosen
}

// PaceText is a job's pace in a few words.
func PaceText(c *screen.Cluster, kind actions.Kind, pace actions.Pace) string {
	words := "throttle " + show.Throttle(pace.Throttle)
	if pace.Auto {
		words = "throttle auto (now " + show.Throttle(pace.Throttle) + ")"
	} else if serverThrottles(c, pace) {
		words = "at the server's own rate"
	}
	if ServerRuns(c, kind) {
		return words
	}
	return words + " · " + units.Number(pace.MaxMoves) + " at once"
}

// PaceFields asks for those parts of a pace that apply to an operation.
func PaceFields(c *screen.Cluster, kind actions.Kind, pace *actions.Pace) []*form.Field {
	given := *pace
	throttle := &form.Field{Label: "Throttle", Value: show.Throttle(given.Throttle), Help: "The most that each broker sends or receives for the copy, like 50MiB/s; auto or off."}
	if given.Auto {
		throttle.Value = "auto"
	}
	if serverThrottles(c, given) {
		throttle.Value, throttle.Blank = "", "the server's own rate"
		throttle.Help = "A rate, like 50MiB/s, replaces the whole cluster's recovery rate until the job ends."
	}
	shown := throttle.Value
	throttle.Take = func(text string) (err error) {
		// What is shown is rounded, and a rate that was only offered must not count as chosen.
		pace.Throttle, pace.ThrottleChosen, pace.Auto = given.Throttle, given.ThrottleChosen, given.Auto
		if units.IsAuto(text) {
			*pace = pace.Automatic()
		} else if text != shown {
			pace.ThrottleChosen, pace.Auto = true, false
			pace.Throttle, err = units.ParseThrottle(text)
		}
		return err
	}
	if ServerRuns(c, kind) {
		return []*form.Field{throttle}
	}
	return []*form.Field{
		throttle,
		form.Parsed("Moves at once", strconv.Itoa(given.MaxMoves), "", "How many partitions may move at a time in the whole cluster.", &pace.MaxMoves, form.ParseCount),
		form.Parsed("Into one broker", strconv.Itoa(given.MaxMovesPerBroker), "", "How many may move into one broker at a time. Those under 10 MiB do not count.", &pace.MaxMovesPerBroker, form.ParseCount),
	}
}

// copyFields is what every operation that copies data asks.
func copyFields(c *screen.Cluster, r *actions.Request) []*form.Field {
	limit := form.Parsed("Disk limit", "", units.Percent(placement.DefaultDiskLimit), "No copy may fill a disk beyond this.", &r.DiskLimit, form.OrZero(parseShare))
	return append(PaceFields(c, r.Kind, &r.Pace), limit)
}

func parseShare(text string) (float64, error) {
	percent, err := form.ParseAmount(strings.TrimSuffix(text, "%"))
	if err != nil || percent < 1 || percent > 100 {
		return 0, fmt.Errorf("%q is not a share of a disk: write it like 90%%", text)
	}
	return percent / 100, nil
}
