package broker

import (
	"fmt"
	"slices"

	"ballast/broker/internal/core"
)

// setStandby starts or stops one of the two voters that are no brokers, and reports whether the id is of one.
func (c *Cluster) setStandby(id int32, running bool) (isStandby bool, err error) {
	c.server.Do(func(state *core.Cluster) {
		standbys := state.Standbys()
		i := slices.IndexFunc(standbys, func(s core.Standby) bool { return s.ID == id })
		switch isStandby = i >= 0; {
		case !isStandby:
		case standbys[i].DownSince.IsZero() != running:
			state.SetStandby(i, running)
		case running:
			err = fmt.Errorf("controller %d is already running", id)
		default:
			err = fmt.Errorf("controller %d is already down", id)
		}
	})
	return isStandby, err
}
