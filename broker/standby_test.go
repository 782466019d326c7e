package broker_test

import (
	"fmt"
	"testing"

	"ballast/broker"
)

func TestTheControllerNeedsTwoOfItsThreeVoters(t *testing.T) {
	simulate(t, broker.Config{}, func(t *testing.T, r *rig) {
		controller := func(when, want string) { r.same("the controller "+when, fmt.Sprint(r.Controller()), want) }
		r.ok(r.Stop(9001))
		controller("without one standby", "1 true")
		if r.Stop(9001) == nil || r.Start(9002) == nil {
			t.Error("a standby was stopped or started twice")
		}
		r.ok(r.Stop(9002))
		controller("without both", "1 false")
		r.ok(r.Start(9001))
		controller("with one back", "1 true")
		r.ok(r.Stop(1))
		controller("without its broker too", "1 false")
		r.ok(r.Start(9002))
		controller("with both back", "2 true")

		r.ok(r.StopController())
		r.ok(r.Stop(9001))
		r.ok(r.Start(9001))
		controller("after StopController", "2 false")
	})
}
