package broker

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"ballast/broker/internal/core"
)

var errClosed = errors.New("the cluster is closed")

// Stop shuts a broker down cleanly: its leaderships move at once. Its logs are kept. Stop and Start
// also take the id of a standby voter of the quorum.
func (c *Cluster) Stop(id int32) error {
	if isStandby, err := c.setStandby(id, false); isStandby {
		return err
	}
	return c.onRunning(id, func(m *member) { c.stop(m) })
}

// Crash ends a broker without warning. It looks alive until broker.session.timeout.ms has passed,
// and when it returns it is no longer an eligible leader replica. Its logs are kept.
func (c *Cluster) Crash(id int32) error {
	return c.onRunning(id, func(m *member) {
		m.disconnect()
		c.server.Do(func(state *core.Cluster) { state.Crash(m.node) })
	})
}

// Freeze suspends a broker, as SIGSTOP or a long pause does. Its port accepts connections and answers nothing, and it
// looks alive until broker.session.timeout.ms has passed.
func (c *Cluster) Freeze(id int32) error {
	return c.on(id, func(m *member) error {
		if m.endpoint == nil || m.endpoint.Frozen() {
			return fmt.Errorf("broker %d is already down or frozen", id)
		}
		m.endpoint.Freeze()
		c.server.Do(func(state *core.Cluster) { state.Freeze(m.node) })
		return nil
	})
}

// Thaw undoes Freeze. The broker is the same process as before.
func (c *Cluster) Thaw(id int32) error {
	return c.on(id, func(m *member) error {
		if m.endpoint == nil || !m.endpoint.Frozen() {
			return fmt.Errorf("broker %d is not frozen", id)
		}
		c.server.Do(func(state *core.Cluster) { state.Thaw(m.node) })
		m.endpoint.Thaw()
		return nil
	})
}

// Start starts a broker that is down, on the port that it had.
func (c *Cluster) Start(id int32) error {
	if isStandby, err := c.setStandby(id, true); isStandby {
		return err
	}
	return c.on(id, func(m *member) error {
		switch {
		case m.endpoint != nil && m.endpoint.Frozen():
			return fmt.Errorf("broker %d is frozen: thaw it, or stop it first", id)
		case m.endpoint != nil:
			return fmt.Errorf("broker %d is already running", id)
		case c.unregistered(m):
			return fmt.Errorf("broker %d was unregistered and can never rejoin: add a new broker", id)
		}
		return c.start(m)
	})
}

// StopRack stops the running brokers of a rack, all at the same moment.
func (c *Cluster) StopRack(rack string) error {
	return c.onRack(rack, func(members []*member) error {
		members = slices.DeleteFunc(members, func(m *member) bool { return m.endpoint == nil })
		if len(members) == 0 {
			return fmt.Errorf("rack %q is already down", rack)
		}
		c.stop(members...)
		return nil
	})
}

// StartRack starts the brokers of a rack that are down and still registered.
func (c *Cluster) StartRack(rack string) error {
	return c.onRack(rack, func(members []*member) error {
		members = slices.DeleteFunc(members, func(m *member) bool { return m.endpoint != nil || c.unregistered(m) })
		if len(members) == 0 {
			return fmt.Errorf("rack %q has no broker to start", rack)
		}
		var err error
		for _, m := range members {
			err = errors.Join(err, c.start(m))
		}
		return err
	})
}

// Slow makes each fetch of a broker, as a follower, take 30 s or three times
// replica.lag.time.max.ms, whichever is longer. It falls out of the ISR of the partitions that are
// written to, and moves to it crawl. What it leads is not affected.
func (c *Cluster) Slow(id int32) error { return c.setSlow(id, true) }

// Heal undoes Slow.
func (c *Cluster) Heal(id int32) error { return c.setSlow(id, false) }

func (c *Cluster) setSlow(id int32, slow bool) error {
	return c.on(id, func(m *member) error {
		c.server.Do(func(state *core.Cluster) { state.SetSlow(m.node, slow) })
		return nil
	})
}

// Wipe empties a broker's disk. One that is running restarts and copies its replicas again; one
// that is down stays down.
func (c *Cluster) Wipe(id int32) error {
	return c.on(id, func(m *member) error {
		c.server.Do(func(state *core.Cluster) { state.Wipe(m.node) })
		return nil
	})
}

// Add starts a new, empty broker in a rack, and returns its id: one above the highest so far. It
// has the log directories that Config.Dirs gives the broker with the highest id.
func (c *Cluster) Add(rack string) (int32, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return 0, errClosed
	}
	if err := checkRack(rack); err != nil {
		return 0, err
	}
	var highest int32
	for _, m := range c.members {
		highest = max(highest, m.node.ID)
	}
	if highest == math.MaxInt32 {
		return 0, fmt.Errorf("no broker id is left above %d", highest)
	}
	p, err := c.nextPort()
	if err != nil {
		return 0, err
	}
	m, dirs := &member{port: p}, c.config.dirsOf(c.lastConfigured, c.config.Disk)
	c.server.Do(func(state *core.Cluster) { m.node = state.AddNode(highest+1, rack, int32(p.number), dirs) })
	c.members = append(c.members, m)
	return m.node.ID, c.start(m)
}

// MoveController makes a running broker the controller. After StopController it brings one back.
func (c *Cluster) MoveController(id int32) error {
	return c.on(id, func(m *member) error {
		if m.endpoint == nil || m.endpoint.Frozen() || c.unregistered(m) {
			return fmt.Errorf("broker %d is down or unregistered, so it cannot be the controller", id)
		}
		c.server.Do(func(state *core.Cluster) { state.MoveController(m.node) })
		return nil
	})
}

// StopController takes the controller away. Leaders go on serving, but no leader, ISR, assignment
// or config changes, and no broker is fenced or joins, until MoveController.
func (c *Cluster) StopController() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return errClosed
	}
	c.server.Do((*core.Cluster).StopController)
	return nil
}

func (c *Cluster) start(m *member) error {
	if err := m.port.open(); err != nil {
		return fmt.Errorf("broker %d: %w", m.node.ID, err)
	}
	c.server.Do(func(state *core.Cluster) { state.Start(m.node) })
	c.serve(m)
	return nil
}

func (c *Cluster) stop(members ...*member) {
	nodes := make([]*core.Node, len(members))
	for i, m := range members {
		nodes[i] = m.node
	}
	c.server.Do(func(state *core.Cluster) { state.Stop(nodes...) })
	for _, m := range members {
		m.disconnect()
	}
}

func (m *member) disconnect() {
	m.endpoint.Close()
	m.endpoint = nil
	m.port.shut()
}

func (c *Cluster) unregistered(m *member) (gone bool) {
	c.server.Do(func(*core.Cluster) { gone = m.node.Unregistered })
	return gone
}

func (c *Cluster) member(id int32) (*member, error) {
	if i := slices.IndexFunc(c.members, func(m *member) bool { return m.node.ID == id }); i >= 0 {
		return c.members[i], nil
	}
	return nil, fmt.Errorf("there is no broker %d", id)
}

func (c *Cluster) on(id int32, fault func(*member) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return errClosed
	}
	m, err := c.member(id)
	if err != nil {
		return err
	}
	return fault(m)
}

func (c *Cluster) onRunning(id int32, fault func(*member)) error {
	return c.on(id, func(m *member) error {
		if m.endpoint == nil {
			return fmt.Errorf("broker %d is already down", id)
		}
		fault(m)
		return nil
	})
}

func (c *Cluster) onRack(rack string, fault func([]*member) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return errClosed
	}
	members := slices.DeleteFunc(slices.Clone(c.members), func(m *member) bool { return m.node.Rack != rack })
	if len(members) == 0 {
		return fmt.Errorf("there is no rack %q", rack)
	}
	return fault(members)
}
