package cli

import (
	"strconv"

	"github.com/spf13/pflag"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/units"
)

const (
	flagThrottle          = "throttle"
	flagMaxMoves          = "max-moves"
	flagMaxMovesPerBroker = "max-moves-per-broker"
)

// paceFlags holds those limits of a job that the operator gave, as an order to change them.
type paceFlags struct{ job.Order }

func (p *paceFlags) addThrottle(flags *pflag.FlagSet, shownDefault string) {
	flags.Var(&value{kind: "RATE", set: p.setThrottle}, flagThrottle, "the highest rate at which each broker copies, or auto, or off")
	flags.Lookup(flagThrottle).DefValue = shownDefault
}

func (p *paceFlags) setThrottle(text string) (err error) {
	p.Throttle, p.AutoThrottle = cluster.Maybe[int64]{}, units.IsAuto(text)
	if !p.AutoThrottle {
		p.Throttle.Value, err = units.ParseThrottle(text)
		p.Throttle.Known = true
	}
	return err
}

func (p *paceFlags) addLimits(flags *pflag.FlagSet, shown actions.Pace) {
	flags.Var(optional(&p.MaxMoves, "N", parseCount), flagMaxMoves, "the most moves that may be open at once")
	flags.Var(optional(&p.MaxMovesPerBroker, "N", parseCount), flagMaxMovesPerBroker, "the most open moves into one broker, not counting partitions under 10 MiB")
	flags.Lookup(flagMaxMoves).DefValue = strconv.Itoa(shown.MaxMoves)
	flags.Lookup(flagMaxMovesPerBroker).DefValue = strconv.Itoa(shown.MaxMovesPerBroker)
}

func (p *paceFlags) given() bool {
	return p.Throttle.Known || p.AutoThrottle || p.MaxMoves.Known || p.MaxMovesPerBroker.Known
}

// over lays the limits that were given over a pace.
func (p *paceFlags) over(pace actions.Pace) actions.Pace {
	pace = actions.Pace{
		Auto:              pace.Auto && !p.Throttle.Known,
		Throttle:          p.Throttle.Or(pace.Throttle),
		ThrottleChosen:    p.Throttle.Known || pace.ThrottleChosen,
		MaxMoves:          p.MaxMoves.Or(pace.MaxMoves),
		MaxMovesPerBroker: p.MaxMovesPerBroker.Or(pace.MaxMovesPerBroker),
	}
	if p.AutoThrottle {
		return pace.Automatic()
	}
	return pace
}
