package job

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/disk"
	"ballast/cluster"
)

// Order changes how an unfinished job runs. What is unknown stays as it is.
type Order struct {
	By string `json:"by"`
	// Paused keeps new moves from being sent. Those that are open go on: Kafka cannot suspend one.
	Paused            cluster.Maybe[bool]  `json:"paused,omitzero"`
	Throttle          cluster.Maybe[int64] `json:"throttle,omitzero"` // zero is off
	MaxMoves          cluster.Maybe[int]   `json:"max_moves,omitzero"`
	MaxMovesPerBroker cluster.Maybe[int]   `json:"max_moves_per_broker,omitzero"`
}

// order is an Order as it waits for the job's driver.
type order struct {
	Number int `json:"number"`
	Order
	Cancel *actions.Request `json:"cancel,omitempty"`
}

func (o Order) applyTo(pace actions.Pace) actions.Pace {
	pace.Throttle, pace.ThrottleChosen = o.Throttle.Or(pace.Throttle), pace.ThrottleChosen || o.Throttle.Known
	pace.MaxMoves, pace.MaxMovesPerBroker = o.MaxMoves.Or(pace.MaxMoves), o.MaxMovesPerBroker.Or(pace.MaxMovesPerBroker)
	return pace
}

func (o order) String() string {
	var parts []string
	add := func(given bool, format string, args ...any) {
		if given {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(o.Cancel != nil, "cancel")
	add(o.Paused.Value, "pause")
	add(o.Paused == cluster.Known(false), "resume")
	add(o.Throttle.Known, "throttle %s", throttleWords(o.Throttle.Value))
	add(o.MaxMoves.Known, "at most %d moves", o.MaxMoves.Value)
	add(o.MaxMovesPerBroker.Known, "at most %d moves into a broker", o.MaxMovesPerBroker.Value)
	return fmt.Sprintf("ordered by %s: %s", o.By, strings.Join(parts, ", "))
}

// Send gives a job an order. Its driver, in whichever process, takes it within a second; if there is none, the next
// one does.
func (s *Store) Send(clusterID, id string, o Order) error {
	if o.Throttle.Value < 0 || o.MaxMoves.Or(1) < 1 || o.MaxMovesPerBroker.Or(1) < 1 {
		return errors.New("a throttle cannot be negative, and a limit on moves must be at least 1")
	}
	e, err := s.findSound(clusterID, id)
	switch {
	case err != nil:
		return err
	case !e.unfinished():
		return meaning(ErrRefused, "job %s has ended (%s), and takes no more orders", e.Status.ID, e.Status.State)
	case e.Status.ServerPaced && (o.Paused.Value || o.MaxMoves.Known || o.MaxMovesPerBroker.Known):
		return meaning(ErrRefused, "Redpanda schedules the moves of job %s itself, and cannot pause or limit them: "+
			"lower the throttle, or cancel the job", e.Status.ID)
	case e.Status.ServerPaced && o.Throttle == cluster.Known(int64(0)):
		return meaning(ErrRefused, "Redpanda's recovery rate cannot be off: give a high rate instead")
	}
	return e.send(order{Order: o})
}

func (e *entry) send(o order) error {
	path := e.folder.orders()
	release, err := disk.Lock(path+".lock", 5*time.Second)
	if err != nil {
		return fmt.Errorf("sending an order to job %s: %w", e.Status.ID, err)
	}
	defer release()
	earlier, length, err := disk.Read[order](path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: move that file away, and give the order again", err)
	}
	o.Number = e.Facts.Orders + 1
	if len(earlier) > 0 {
		o.Number = max(o.Number, earlier[len(earlier)-1].Number+1)
	}
	log, err := disk.Append[order](path, length)
	if err != nil {
		return fmt.Errorf("sending an order to job %s: %w", e.Status.ID, err)
	}
	log.Add(o)
	return log.Close()
}

func (f folder) ordersAfter(number int) ([]order, error) {
	orders, _, err := disk.Read[order](f.orders())
	return slices.DeleteFunc(orders, func(o order) bool { return o.Number <= number }), err
}

// takeOrders journals the orders that have come in. A cancel unwinds the step under way.
func (d *driver) takeOrders() error {
	if stamp := disk.StampOf(d.folder.orders()); stamp != d.ordersStamp && !d.state().Ended() {
		d.ordersStamp = stamp
		orders, _ := d.folder.ordersAfter(d.orders) // whoever sends the next one is told of damage
		for _, o := range orders {
			d.write(record{Order: &o, Log: o.String()})
			d.rateOrdered = d.rateOrdered || o.Throttle.Known
			d.surveyed = time.Time{}
		}
	}
	if d.cancel != nil && !d.unwound {
		return errCancelOrdered
	}
	return nil
}
