package admin

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"ballast/cluster"
)

// ErrNoMember says that no configured address leads to a broker whose answers are current.
var ErrNoMember = fmt.Errorf("%w from a member of the cluster", cluster.ErrUnreachable)

// directory knows which broker is behind each address, and so which address to ask. Every broker answers from its own
// copy of the cluster's state: the controller's is current, the others' trail it, and a removed broker's never changes.
type directory struct {
	mu         sync.Mutex
	addresses  []*address // the order decides between equals
	clusterID  string
	controller cluster.BrokerID
	running    []cluster.Broker // as Metadata last listed them
	// surveyedAt is when every address was last tried; zero if the controller has changed since.
	surveyedAt time.Time
}

// address is one configured address. The directory's lock guards all but the URL.
type address struct {
	url       *url.URL
	checkedAt time.Time                       // when it was last seen to belong to the cluster
	broker    cluster.Maybe[cluster.BrokerID] // only a superuser is told
	removed   bool                            // by its own account
	failing   bool
}

func (d *directory) lock() (unlock func()) {
	d.mu.Lock()
	return d.mu.Unlock
}

// Expect names the cluster that every address must belong to, with its brokers and controller as Metadata shows them.
func (c *Client) Expect(s *cluster.Snapshot) {
	d := &c.directory
	defer d.lock()()
	if d.clusterID != s.ClusterID {
		for _, a := range d.addresses {
			a.checkedAt = time.Time{}
		}
	}
	d.clusterID, d.running = s.ClusterID, slices.DeleteFunc(slices.Clone(s.Brokers), func(b cluster.Broker) bool { return !b.Alive })
	d.setController(s.Controller.Or(cluster.NoBroker))
}

func (d *directory) setController(id cluster.BrokerID) {
	if id != d.controller {
		d.controller, d.surveyedAt = id, time.Time{}
	}
}

func (d *directory) runs(id cluster.BrokerID) bool {
	return slices.ContainsFunc(d.running, func(b cluster.Broker) bool { return b.ID == id })
}

// left reports an address whose broker was removed, or is not running as far as its peers can tell.
func (d *directory) left(a *address) bool {
	return a.removed || a.broker.Known && len(d.running) > 0 && !d.runs(a.broker.Value)
}

// leads reports the controller's address. Where its broker is not known, a host that no other broker has will do.
func (d *directory) leads(a *address) bool {
	if a.broker.Known {
		return a.broker.Value == d.controller && !a.removed
	}
	there := slices.DeleteFunc(slices.Clone(d.running), func(b cluster.Broker) bool { return !strings.EqualFold(b.Host, a.url.Hostname()) })
	return len(there) == 1 && there[0].ID == d.controller
}

// ranked lists the addresses to ask: those that answer first, and among them the controller's.
func (d *directory) ranked(anyAddress bool) ([]*address, error) {
	defer d.lock()()
	ranked := slices.DeleteFunc(slices.Clone(d.addresses), func(a *address) bool { return !anyAddress && d.left(a) })
	if len(ranked) == 0 {
		return nil, fmt.Errorf("%w: the Admin API at %s is that of a broker which was removed or is down; give another broker's address",
			ErrNoMember, d.addresses[0].url.Host)
	}
	rank := func(a *address) int { return slices.Index([]bool{!a.failing && d.leads(a), !a.failing, true}, true) }
	slices.SortStableFunc(ranked, func(a, b *address) int { return cmp.Compare(rank(a), rank(b)) })
	return ranked, nil
}

// AtController reports whether calls go to an address that is known to be the controller's.
func (c *Client) AtController() bool {
	ranked, err := c.directory.ranked(false)
	defer c.directory.lock()()
	return err == nil && c.directory.leads(ranked[0])
}

// Doubts takes in what the best address has said of the cluster. It reports whether that answer may be out of date,
// and another address is now the one to ask.
func (c *Client) Doubts(o Overview) bool {
	d := &c.directory
	before, err := d.ranked(false)
	if err != nil {
		return false
	}
	asked := before[0]
	unlock := d.lock()
	controller := o.Controller.Or(d.controller)
	asked.removed = asked.broker.Known && len(o.Members) > 0 && !slices.Contains(o.Members, asked.broker.Value)
	// A broker that is cut off sees no controller. One that cannot be named is judged by whether Metadata agrees with it.
	suspect := controller == cluster.NoBroker || !asked.broker.Known && !d.leads(asked) && !o.Blind() && !d.agrees(o)
	if suspect {
		d.addresses = append(slices.DeleteFunc(d.addresses, func(a *address) bool { return a == asked }), asked)
	}
	if !asked.removed && (!suspect || controller == cluster.NoBroker) {
		d.setController(controller)
	}
	removed := asked.removed
	unlock()
	after, err := d.ranked(false)
	return removed || err == nil && after[0] != asked
}

func (d *directory) agrees(o Overview) bool {
	up := cluster.Without(o.Members, o.Down...)
	return o.Controller == cluster.Known(d.controller) && len(up) == len(d.running) &&
		!slices.ContainsFunc(up, func(id cluster.BrokerID) bool { return !d.runs(id) })
}
