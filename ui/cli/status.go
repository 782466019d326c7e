package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/report"
	"ballast/ui/session"
)

func statusCommand(a *app) *cobra.Command {
	var wait time.Duration
	command := &cobra.Command{
		Use:   "status",
		Short: "Say whether the cluster is healthy",
		Long: `Say whether the cluster is healthy: it has a controller, every voter of the quorum is
caught up, no broker is down, no log directory has failed, and no partition is offline,
under min ISR or under-replicated. If a listed broker does not answer, health is unknown.

Exits 0 if the cluster is healthy, 3 if it is not, and 1 if ballast cannot tell.`,
		Example: `  ballast status -b kafka-1:9092
  ballast status --wait 10m      # after a restart, before the next one
  ballast status -o json`,
		Args: takes(0, 0),
		RunE: a.access.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			snapshot, err := awaitHealth(ctx, a.printer, a.target, s, wait)
			if err != nil {
				return err
			}
			a.warnOfGaps(snapshot)
			status := report.NewStatus(snapshot)
			if err := a.emit(status); err != nil {
				return err
			}
			offerToResume(ctx, a, s)
			return verdict(status.Healthy)
		}),
	}
	command.Flags().Var(parsed(&wait, "TIME", "", units.ParseDuration), "wait", "block until the cluster is healthy, for at most this long")
	return command
}

// awaitHealth returns the first healthy snapshot, or else the outcome of a last read when the time is up. Until then
// a cluster that does not answer is one more thing to wait for.
func awaitHealth(ctx context.Context, out *printer, t *target, s *session.Session, wait time.Duration) (*cluster.Snapshot, error) {
	deadline, lastSaid := time.Now().Add(wait), ""
	recovery := catchUpLog{out: out}
	for query := cluster.HealthQuery(); ; query.Want |= cluster.Lag {
		began := time.Now()
		snapshot, err := s.Read(ctx, query)
		left := time.Until(deadline)
		if left <= 0 || !s.Live() || ctx.Err() != nil || errors.Is(err, cluster.ErrDenied) {
			return snapshot, err
		}
		obstacle := fmt.Sprint(err)
		if err == nil {
			status := report.NewStatus(snapshot)
			if status.Healthy.Value {
				return snapshot, nil
			}
			obstacle = status.Obstacles()
		}
		if obstacle != lastSaid {
			lastSaid = obstacle
			out.say("Waiting (" + units.Duration(left) + " left): " + obstacle)
		}
		if err == nil && query.Wants(cluster.Lag) {
			recovery.show(snapshot)
		}
		// A slow read lengthens the pause, so a struggling cluster is not kept busy.
		if err := pause(ctx, min(left, max(t.interval, time.Since(began)))); err != nil {
			return nil, err
		}
	}
}

// catchUpLog says every few seconds how fast brokers are catching up, and how long they have left.
type catchUpLog struct {
	out    *printer
	meter  progress.CatchUpMeter
	saidAt time.Time
}

func (l *catchUpLog) show(snapshot *cluster.Snapshot) {
	const every = 5 * time.Second
	due := time.Since(l.saidAt) >= every
	for _, c := range l.meter.Observe(snapshot) {
		if due && c.Rate.Known {
			l.saidAt = time.Now()
			l.out.say(fmt.Sprintf("Broker %d is catching up: %s", c.Broker, c))
		}
	}
}

// offerToResume mentions a job that nothing drives, since its throttles and its cordon are still in place.
func offerToResume(ctx context.Context, a *app, s *session.Session) {
	if !s.Live() {
		return
	}
	if status, err := s.Job(ctx, ""); err == nil && status.State == job.Interrupted {
		a.say(fmt.Sprintf("\nJob %s (%s) was interrupted at %s.", status.ID, status.Title, units.Percent(status.Share())))
		a.sayHowToResume(s, status.ID)
	}
}
