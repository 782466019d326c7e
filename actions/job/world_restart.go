package job

import (
	"context"
	"fmt"
	"sync"

	"ballast/actions/job/internal/machine"
	"ballast/cluster"
)

// The most of a command's output that the job's log takes.
const (
	maxOutputLines = 100
	maxLineLength  = 500
)

// Marking is what a Cluster must also be for a restart to be proven.
type Marking interface {
	MarkProcess(context.Context, cluster.BrokerID) (cluster.Marker, error)
	FindMarker(context.Context, cluster.BrokerID, cluster.Marker) (cluster.Sighting, error)
	RemoveMarker(context.Context, cluster.BrokerID, cluster.Marker) error
}

// Probing is a Cluster that has its own opinion of a restart.
type Probing interface {
	ProbeRestart(context.Context, cluster.BrokerID) (cluster.RestartProbe, error)
}

var errNoMarkers = fmt.Errorf("markers are %w", cluster.ErrUnsupported)

func (w *world) MarkProcess(id cluster.BrokerID) (cluster.Marker, error) {
	if c, ok := w.cluster.(Marking); ok {
		return c.MarkProcess(w.ctx, id)
	}
	return 0, errNoMarkers
}

func (w *world) FindMarker(id cluster.BrokerID, marker cluster.Marker) (cluster.Sighting, error) {
	if c, ok := w.cluster.(Marking); ok {
		return c.FindMarker(w.ctx, id, marker)
	}
	return cluster.Sighting{}, errNoMarkers
}

func (w *world) RemoveMarker(id cluster.BrokerID, marker cluster.Marker) error {
	if c, ok := w.cluster.(Marking); ok {
		return c.RemoveMarker(w.ctx, id, marker)
	}
	return errNoMarkers
}

func (w *world) ProbeRestart(id cluster.BrokerID) (cluster.RestartProbe, error) {
	if c, ok := w.cluster.(Probing); ok {
		return c.ProbeRestart(w.ctx, id)
	}
	return cluster.RestartProbe{}, cluster.ErrUnsupported
}

func (w *world) StartCommands(targets []machine.Target) {
	if w.commands == nil {
		w.commands = map[cluster.BrokerID]*command{}
	}
	for _, target := range targets {
		c := &command{}
		w.commands[target.ID] = c
		go func() { c.end(w.options.Restart(w.ctx, Node(target), c.print)) }()
	}
}

func (w *world) Command(id cluster.BrokerID) machine.Command { return w.commands[id].take() }

// command is one call of the RestartFunc.
type command struct {
	mu    sync.Mutex
	state machine.Command
	lines int
	last  string
}

func (c *command) print(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := []rune(cluster.Plain(line))
	if len(text) == 0 {
		return
	}
	if c.last = string(text[:min(len(text), maxLineLength)]); c.lines < maxOutputLines {
		c.state.Output = append(c.state.Output, c.last)
	}
	c.lines++
}

func (c *command) end(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lines > maxOutputLines {
		c.state.Output = append(c.state.Output, fmt.Sprintf("(%d more lines, of which the last is) %s", c.lines-maxOutputLines, c.last))
	}
	if err != nil && c.last != "" {
		err = fmt.Errorf("%w, after printing %q", err, c.last)
	}
	c.state.Ended, c.state.Err = true, err
}

func (c *command) take() machine.Command {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.state
	c.state.Output = nil
	return state
}
