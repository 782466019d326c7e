package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/report"
	"ballast/ui/session"
)

func auditCommand(out *printer, access *clusterAccess) *cobra.Command {
	return &cobra.Command{
		Use:   "audit",
		Short: "Find risky settings and placement, each with its fix",
		Long: `Find what could cost data or availability later, say what can go wrong, and give the
fix. Exits 3 if a finding has the severity danger. Exits 1 if there is none, but
a broker or the controller did not answer.`,
		Example: `  ballast audit
  ballast audit -o json | jq -r '.[] | select(.severity == "danger") | .summary'`,
		Args: takes(0, 0),
		RunE: access.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			snapshot, err := access.read(ctx, s, actions.AuditQuery())
			if err != nil {
				return err
			}
			history, err := s.History()
			if err != nil {
				return err
			}
			findings := actions.Audit(snapshot, history)
			if err := out.emit(report.NewAudit(findings)); err != nil {
				return err
			}
			dangerous := actions.Dangerous(findings)
			return verdict(cluster.Maybe[bool]{Value: !dangerous, Known: dangerous || allAnswered(snapshot)})
		}),
	}
}

func allAnswered(s *cluster.Snapshot) bool {
	gap := s.Gap(cluster.Members)
	return (s.Controller.Known || gap == nil || gap.Denied) &&
		!slices.ContainsFunc(s.Brokers, func(b cluster.Broker) bool { return b.Alive && b.Unreachable != "" })
}

func assessCommand(out *printer, access *clusterAccess) *cobra.Command {
	var sizing actions.Sizing
	sample := 3 * time.Second
	command := &cobra.Command{
		Use:   "assess",
		Short: "Work out the fewest brokers that this cluster can have",
		Long: `Work out the fewest brokers that this cluster can have, concern by concern, and which to
remove. What the cluster cannot tell, such as Kafka's cores, stays unknown unless a flag gives it.`,
		Example: `  ballast assess
  ballast assess --retention 6h --throughput 200MB/s --disk 1.5TB --cores 8 --cost 271`,
		Args: takes(0, 0),
		RunE: access.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			return showAssessment(ctx, out, access, s, sizing, sample)
		}),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.Var(count(&sizing.Target), "target", "check whether this many brokers are enough (default the minimum)")
	flags.Var(optional(&sizing.Retention, "TIME", units.ParseDuration), "retention", "how long new data stays on the brokers' disks")
	flags.Var(optional(&sizing.WriteRate, "RATE", units.ParseRate), "throughput", "the write rate to all disks: the producers' rate times RF (default measured)")
	flags.Var(optional(&sizing.Disk, "SIZE", parsePositiveBytes), "disk", "the size of a broker's disk")
	flags.Var(optional(&sizing.Cores, "N", parseCount), "cores", "the number of CPU cores of a broker")
	flags.Var(optional(&sizing.Cost, "PRICE", parseAmount), "cost", "the price of a broker")
	flags.Var(optional(&sizing.Padding, "PERCENT", parsePercent), "padding", "the safety margin to add to new data (default 10%)")
	flags.Var(count(&sizing.PartitionsPerCore), "partitions-per-core", "the most partitions for each CPU core (default 1000)")
	flags.Var(count(&sizing.MaxPartitions), "max-partitions", "warn if the cluster has more partitions than this (default 50000)")
	flags.Var(parsed(&sample, "TIME", "3s", units.ParseDuration), "sample", "how long to measure the write rate; 0s leaves it unknown")
	return command
}

func showAssessment(ctx context.Context, out *printer, access *clusterAccess, s *session.Session, sizing actions.Sizing, sample time.Duration) error {
	if !sizing.WriteRate.Known && s.Live() && sample > 0 {
		out.say("Measuring the write rate for " + units.Duration(sample) + ". To skip this, give --throughput.")
		if err := s.Measure(ctx, sample); err != nil {
			return err
		}
	}
	snapshot, err := access.read(ctx, s, actions.AssessQuery())
	if err != nil {
		return err
	}
	if !sizing.WriteRate.Known && snapshot.Rated() {
		sizing.WriteRate = snapshot.Loads().In()
	}
	history, err := s.History()
	if err != nil {
		return err
	}
	return out.emit(report.Assessment{Assessment: actions.Assess(snapshot, history, sizing), Cluster: s.Target()})
}
