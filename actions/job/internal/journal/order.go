package journal

import (
	"fmt"
	"strings"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
)

// Order is an operator's word to an unfinished job. What is unknown stays as it is.
type Order struct {
	Number int `json:"number"`
	Steering
	Cancel *actions.Request `json:"cancel,omitempty"`
}

// Steering is the part of an order that changes how a job runs.
type Steering struct {
	By                string               `json:"by"`
	Paused            cluster.Maybe[bool]  `json:"paused,omitzero"`
	Throttle          cluster.Maybe[int64] `json:"throttle,omitzero"`
	MaxMoves          cluster.Maybe[int]   `json:"max_moves,omitzero"`
	MaxMovesPerBroker cluster.Maybe[int]   `json:"max_moves_per_broker,omitzero"`
	AutoThrottle      bool                 `json:"throttle_auto,omitempty"`
}

// CancelOrder is the order to cancel a job, with what the operator accepted when confirming it.
func CancelOrder(confirmed actions.Request, by string) Order {
	request := actions.Request{Kind: actions.Cancel, Reason: confirmed.Reason, Accept: confirmed.Accept, SkipBlocked: confirmed.SkipBlocked, Alongside: true}
	return Order{Steering: Steering{By: by}, Cancel: &request}
}

// Valid reports an order that an operator could have given.
func (o Order) Valid() bool {
	return o.Throttle.Value >= 0 && o.MaxMoves.Or(1) >= 1 && o.MaxMovesPerBroker.Or(1) >= 1 &&
		(o.Cancel == nil || o.Cancel.Kind == actions.Cancel && o.Cancel.Validate() == nil)
}

// ChangesThrottle reports an order that sets a rate, lifts the throttle or makes it automatic.
func (s Steering) ChangesThrottle() bool { return s.Throttle.Known || s.AutoThrottle }

// Over lays the order's limits over a pace.
func (s Steering) Over(pace actions.Pace) actions.Pace {
	pace.Throttle, pace.ThrottleChosen = s.Throttle.Or(pace.Throttle), pace.ThrottleChosen || s.Throttle.Known
	pace.MaxMoves, pace.MaxMovesPerBroker = s.MaxMoves.Or(pace.MaxMoves), s.MaxMovesPerBroker.Or(pace.MaxMovesPerBroker)
	if pace.Auto = pace.Auto && !s.Throttle.Known; s.AutoThrottle {
		return pace.Automatic()
	}
	return pace
}

func (o Order) String() string {
	var parts []string
	add := func(given bool, format string, args ...any) {
		if given {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(o.Cancel != nil, "cancel")
	add(o.Paused.Value, "pause")
	add(o.Paused == cluster.Known(false), "resume")
	add(o.Throttle.Value > 0, "throttle %s", units.Rate(o.Throttle.Value))
	add(o.Throttle == cluster.Known[int64](0), "throttle off")
	add(o.AutoThrottle, "throttle auto")
	add(o.MaxMoves.Known, "at most %d moves", o.MaxMoves.Value)
	add(o.MaxMovesPerBroker.Known, "at most %d moves into a broker", o.MaxMovesPerBroker.Value)
	if o.Cancel != nil {
		add(o.Cancel.Reason != "", "with the reason: %s", o.Cancel.Reason)
	}
	return fmt.Sprintf("ordered by %s: %s", o.By, strings.Join(parts, ", "))
}
