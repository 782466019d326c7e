package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

// diagnosisTime is how long a diagnosis waits for each answer, unless the connection has a Timeout. It leaves a caller
// half of ten seconds to find that a port is silent. Tests lengthen it, so that a busy machine does not look like a firewall.
var diagnosisTime = 3500 * time.Millisecond

// Diagnosis is a failure in words that a user can act on.
type Diagnosis struct {
	Cause  string
	Remedy string
	// Err is the underlying error, if there is one that is safe to show.
	Err error
}

func (d *Diagnosis) Error() string { return d.Cause + ": " + d.Remedy }

func (d *Diagnosis) Unwrap() error { return d.Err }

// Diagnose explains a failure to talk to the cluster. It
// retraces a connection step by step, to the bootstrap addresses and then to
// those that the cluster advertises, and to no others. If all of them work it
// returns err. It may be given a context whose deadline has passed.
func (c *Connection) Diagnose(ctx context.Context, err error) error {
	if err == nil || errors.Is(ctx.Err(), context.Canceled) || isAnswer(err) {
		return err
	}
	ctx, cancel := diagnosisContext(ctx)
	defer cancel()
	brokers, fault := c.probeBootstrap(ctx)
	if fault == nil {
		fault = c.probeAdvertised(ctx, brokers)
	}
	if fault == nil || errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	return fault
}

// DiagnoseBroker explains why one advertised address does not work, or returns
// nil if it does.
func (c *Connection) DiagnoseBroker(ctx context.Context, id int32, addr string) error {
	ctx, cancel := diagnosisContext(ctx)
	defer cancel()
	if fault := c.probeBroker(ctx, id, addr); fault != nil {
		return fault
	}
	return nil
}

// isAnswer reports whether an error needs no probe: it is explained already,
// or a broker sent it over a working connection.
func isAnswer(err error) bool {
	if _, explained := errors.AsType[*Diagnosis](err); explained {
		return true
	}
	code, ok := errors.AsType[*kerr.Error](err)
	return ok && code != kerr.SaslAuthenticationFailed && code != kerr.UnsupportedSaslMechanism &&
		code != kerr.IllegalSaslState && code != kerr.UnsupportedVersion
}

// diagnosisContext drops the parent's deadline but still ends if it is cancelled.
func diagnosisContext(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		if errors.Is(parent.Err(), context.Canceled) {
			cancel()
		}
	})
	return ctx, func() { stop(); cancel() }
}

// probeBootstrap returns the brokers as the first working address lists them.
// If none works, the one that got furthest tells most.
func (c *Connection) probeBootstrap(ctx context.Context) ([]kmsg.MetadataResponseBroker, *Diagnosis) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	seeds := c.seeds()
	results := make([]probe, len(seeds))
	finished := make(chan int, len(results))
	for i, addr := range seeds {
		go func() {
			results[i] = c.probe(ctx, addr)
			finished <- i
		}()
	}
	for range results {
		if result := results[<-finished]; result.fault == nil {
			return result.brokers, nil
		}
	}
	if len(results) == 0 {
		return nil, nil
	}
	furthest := slices.MaxFunc(results, func(a, b probe) int { return cmp.Compare(a.reached, b.reached) })
	if furthest.reached == stepDial && len(results) > 1 {
		furthest.fault.Cause += fmt.Sprintf(", and none of the %d bootstrap addresses answers", len(results))
	}
	return nil, furthest.fault
}

func (c *Connection) probeAdvertised(ctx context.Context, brokers []kmsg.MetadataResponseBroker) *Diagnosis {
	slices.SortFunc(brokers, func(a, b kmsg.MetadataResponseBroker) int { return cmp.Compare(a.NodeID, b.NodeID) })
	faults := make([]*Diagnosis, len(brokers))
	var group errgroup.Group
	group.SetLimit(128)
	for i, broker := range brokers {
		group.Go(func() error {
			faults[i] = c.probeBroker(ctx, broker.NodeID, net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port))))
			return nil
		})
	}
	_ = group.Wait() // the probes return no error
	if faults = slices.DeleteFunc(faults, func(d *Diagnosis) bool { return d == nil }); len(faults) == 0 {
		return nil
	}
	if len(faults) > 1 {
		faults[0].Cause += fmt.Sprintf(" (%d of %d brokers fail)", len(faults), len(brokers))
	}
	return faults[0]
}

func (c *Connection) probeBroker(ctx context.Context, id int32, addr string) *Diagnosis {
	result := c.probe(ctx, addr)
	if result.fault == nil {
		return nil
	}
	fault := *result.fault
	fault.Cause = fmt.Sprintf("broker %d advertises %s, but %s", id, result.addr, fault.Cause)
	switch {
	case result.reached != stepDial:
	case c.route(addr) != addr:
		fault.Remedy = "check that the tunnel is up, and the address map"
	default:
		fault.Remedy = fmt.Sprintf("if it is running, check its advertised.listeners, or reach it through a tunnel with -X %s=%s=localhost:PORT",
			keyAddressMap, result.addr)
	}
	return &fault
}
