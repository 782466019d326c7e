package machine_test

import (
	"context"
	"errors"
	"flag"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/machine"
	"ballast/actions/job/internal/runner"
)

var driverSeeds = flag.Uint64("driver-seeds", 40, "how many seeds TestSeveralDrivers runs on the topic; a directory gets a fifth of them")

// TestSeveralDrivers has three processes compete for one job, through the code that keeps real journals. They are
// killed, frozen at any call, and cut off from the journal or the cluster. The model checks each write as in
// TestSimulation, and the crowd checks who sends it.
func TestSeveralDrivers(t *testing.T) {
	for _, kind := range []struct {
		name  string
		seeds uint64
		keep  func(*crowd) keeper
	}{
		{"topic", *driverSeeds, newSimTopic},
		{"directory", *driverSeeds / 5, func(c *crowd) keeper { return newSimDirectory(c, t.TempDir()) }},
	} {
		t.Run(kind.name, func(t *testing.T) {
			first, last := uint64(1), kind.seeds
			if *seed != 0 {
				first, last = *seed, *seed
			}
			var handovers, deposed int
			for n := first; n <= last; n++ {
				c := &crowd{sim: newSim(n), epochs: map[int]*driver{}}
				if *seed != 0 {
					c.transcript = &strings.Builder{}
					defer func() { t.Log("\n" + c.transcript.String()) }()
				}
				if err := attempt(func() { c.compete(kind.keep) }); err != nil {
					t.Fatalf("seed %d: %v\nreplay it with -seed %[1]d -v", n, err)
				}
				handovers, deposed = handovers+max(0, len(c.epochs)-1), deposed+c.deposed
			}
			t.Logf("%d handovers, and %d drivers that woke up deposed", handovers, deposed)
			if *seed == 0 && (handovers < int(last)/2 || kind.name == "topic" && deposed < int(last)/8) {
				t.Error("the seeds hardly ever hand the job over")
			}
		})
	}
}

// keeper is one kind of journal, as the crowd's processes use it.
type keeper interface {
	// take tries to make a process the driver. It returns nil while someone else is.
	take(*driver) (held, []journal.Record)
	order(journal.Order)
	// truth is the journal that the next driver would find, and the epoch that is the latest now.
	truth() (lines []byte, epoch int)
}

// held is a job in a driver's hands.
type held interface {
	journal.Log
	journal.Lease
	journal.Inbox
	epoch() int
	// beat shows that the driver lives.
	beat()
	// drop ends the process without a word.
	drop()
}

// driver is one process. After it has stopped, another takes its place.
type driver struct {
	name    string
	machine *machine.Machine // nil while it does not have the job
	ledger  *ledger.Ledger
	held    held
	request *machine.Request

	at, cutOffUntil time.Time
	frozen          bool // in the middle of a call, further up the stack
}

// crowd is several processes around one job.
type crowd struct {
	*sim
	keeper  keeper
	job     *process
	read    int // how much of the true journal job.durable has
	drivers []*driver
	faulty  bool

	epochs  map[int]*driver
	deposed int
	started int
}

func (c *crowd) compete(keep func(*crowd) keeper) {
	c.create("orders", 11*mib, c.pick(3), c.pick(3), c.pick(3), c.pick(3), c.pick(3))
	c.create("single", 3*mib, c.pick(1), c.pick(1))
	c.create("doomed", kib, c.pick(2))
	settings, layout := c.allSettings(), map[*partition]ids{}
	request := c.request()
	request.Pace.Throttle, request.Pace.MaxMoves = mib, 1 // so that much is left for the next driver
	if c.job = c.begin(request, nil); c.job == nil {
		return
	}
	c.job.at, c.job.durable, c.keeper = time.Time{}, nil, keep(c)
	c.catchUp()
	for range 3 {
		c.drivers = append(c.drivers, c.newDriver())
	}
	c.faulty, c.odds = true, odds{stale: c.random.IntN(200), lost: c.random.IntN(50)}
	for range 3 + c.random.IntN(5) {
		c.run(time.Duration(c.random.IntN(4000)) * time.Millisecond)
		c.disturbDrivers()
	}
	c.faulty, c.odds = false, odds{}
	c.keeper.order(pause(false))
	for deadline := c.now.Add(10 * time.Minute); !c.job.durable.Ended() && c.now.Before(deadline); c.catchUp() {
		c.run(5 * time.Second)
	}
	for _, d := range c.drivers {
		c.end(d)
	}
	c.checkSettings(settings)
	c.checkOutcome(c.job, layout)
}

func (c *crowd) newDriver() *driver {
	c.started++
	return &driver{name: "driver" + strconv.Itoa(c.started), at: c.now.Add(time.Duration(c.random.IntN(20)) * time.Millisecond)}
}

func (c *crowd) disturbDrivers() {
	victim := c.drivers[c.random.IntN(len(c.drivers))]
	if at := slices.IndexFunc(c.drivers, func(d *driver) bool { return d.machine != nil }); at >= 0 && c.happens(700) {
		victim = c.drivers[at]
	}
	switch c.random.IntN(7) {
	case 0, 1:
		c.note("%s is killed", victim.name)
		c.end(victim)
		c.run(c.outage())
	case 2:
		c.freeze(victim)
	case 3, 4:
		c.note("%s is cut off", victim.name)
		victim.cutOffUntil = c.now.Add(c.outage())
		c.run(victim.cutOffUntil.Sub(c.now))
	case 5:
		c.keeper.order([]journal.Order{pause(true), pause(false), throttle(2 * mib)}[c.random.IntN(3)])
	default:
		if c.happens(300) {
			c.keeper.order(cancel())
		}
	}
}

// outage is as often shorter than the silence after which a job is taken over as it is longer.
func (c *crowd) outage() time.Duration { return time.Duration(5+c.random.IntN(60)) * time.Second }

// freeze stops a process wherever it is, while the others go on.
func (c *crowd) freeze(d *driver) {
	c.note("%s is frozen", d.name)
	d.frozen = true
	c.run(c.outage())
	d.frozen = false
	c.note("%s wakes", d.name)
}

func (c *crowd) end(d *driver) {
	if d.held != nil {
		d.held.drop()
	}
	c.drivers[slices.Index(c.drivers, d)] = c.newDriver()
}

func (c *crowd) run(span time.Duration) {
	for end := c.now.Add(span); ; {
		var first *driver
		for _, d := range c.drivers {
			if !d.frozen && (first == nil || d.at.Before(first.at)) {
				first = d
			}
		}
		if first == nil || first.at.After(end) {
			if end.After(c.now) {
				c.advance(end)
			}
			return
		}
		if first.at.After(c.now) {
			c.advance(first.at)
		}
		c.turn(first)
	}
}

// turn gives a process its next event, as the runner would.
func (c *crowd) turn(d *driver) {
	var event machine.Event = machine.Wake{}
	if d.machine == nil {
		var records []journal.Record
		if d.held, records = c.keeper.take(d); d.held == nil {
			d.at = c.now.Add(2 * time.Second)
			return
		}
		c.checkEpoch(d)
		d.ledger = ledger.Replay(records)
		d.machine = machine.New(d.ledger, machine.Options{Interval: time.Second, Patience: 5 * time.Second})
	} else if d.request != nil {
		event = c.send(d)
	} else if err := d.held.Renew(); errors.Is(err, journal.ErrLeaseLost) {
		event = machine.LeaseLost{Cause: err}
	}
	if orders, _ := d.held.Orders(d.ledger.LastOrder); len(orders) > 0 {
		d.held.Append(d.machine.Step(c.now, machine.Orders(orders)).Records...)
	}
	ready := d.machine.Step(c.now, event)
	d.held.Append(ready.Records...)
	if d.request, d.at = ready.Request, ready.WakeAt; ready.Request != nil {
		d.at = c.now.Add(time.Duration(5+c.random.IntN(30)) * time.Millisecond)
		return
	}
	if err := d.held.Sync(); err != nil {
		c.failf("%s: %v", d.name, err)
	}
	if !ready.Stop {
		d.held.beat()
		return
	}
	c.note("%s stops, with the error: %v", d.name, ready.Err)
	if d.machine.State() == machine.Deposed {
		c.deposed++
	} else {
		_ = d.held.Confirm() // if the end is lost, the next driver comes to it again
	}
	c.end(d)
}

func (c *crowd) send(d *driver) machine.Event {
	if c.job.writing = d.request.Writes; d.request.Writes {
		began := c.now
		switch err := errors.Join(d.held.Sync(), d.held.Confirm()); {
		case errors.Is(err, journal.ErrLeaseLost):
			return machine.LeaseLost{Cause: err}
		case err != nil:
			return machine.Answer{Err: err}
		case c.now.Sub(began) > runner.Silence:
			return machine.Answer{Err: context.DeadlineExceeded}
		}
		c.checkEpoch(d)
		if latest := c.catchUp(); d.held.epoch() != latest {
			c.failf("%s writes in epoch %d, and the job is in epoch %d", d.name, d.held.epoch(), latest)
		}
		c.job.writing = true // others may have had turns meanwhile
	}
	c.cutOff = c.now.Before(d.cutOffUntil)
	defer func() { c.cutOff = false }()
	return d.request.Send(world{sim: c.sim, proc: c.job})
}

// checkEpoch is called whenever a process believes that it has the job.
func (c *crowd) checkEpoch(d *driver) {
	epoch := d.held.epoch()
	if other := c.epochs[epoch]; other == nil {
		c.note("%s holds epoch %d", d.name, epoch)
	} else if other != d {
		c.failf("%s and %s both hold epoch %d", other.name, d.name, epoch)
	}
	c.epochs[epoch] = d
}

// catchUp brings the ledger against which writes are checked up to the true journal, and returns the latest epoch.
func (c *crowd) catchUp() int {
	lines, epoch := c.keeper.truth()
	if len(lines) < c.read {
		c.failf("the journal has shrunk")
	}
	if records := parse(c.sim, lines[c.read:]); c.job.durable == nil {
		c.job.durable = ledger.Replay(records)
	} else {
		for _, r := range records {
			c.job.durable.Apply(r)
		}
	}
	c.read = len(lines)
	return epoch
}
