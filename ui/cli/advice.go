package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/report"
	"ballast/ui/session"
)

func (a *app) whatifCommand() *cobra.Command {
	var stopped []cluster.BrokerID
	var racks []string
	command := &cobra.Command{
		Use:   "whatif (--stop ID[,ID] | --stop-rack RACK)",
		Short: "Say whether brokers or a rack are safe to stop",
		Long: `Say what stopping brokers would do, without stopping them. It is safe when no partition
would newly go offline or under min ISR, and the controller quorum would hold.

Exits 0 if it is safe, 3 if it is not, and 1 if that cannot be told.`,
		Example: `  ballast whatif --stop 3 && ssh kafka-3 sudo systemctl restart kafka
  ballast whatif --stop-rack b -o json`,
		Args: takes(0, 0),
		PreRunE: func(*cobra.Command, []string) error {
			if len(stopped)+len(racks) == 0 {
				return misuse("nothing to stop: give --stop ID[,ID] or --stop-rack RACK")
			}
			return nil
		},
		RunE: a.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			return a.whatif(ctx, s, stopped, racks)
		}),
	}
	command.Flags().Var(brokerIDs(&stopped), "stop", "the brokers to stop")
	command.Flags().Var(repeated(&racks, "RACK", parseWord), "stop-rack", "stop every broker in this rack")
	completeFlag(command, "stop", a.completeBrokers)
	completeFlag(command, "stop-rack", a.completeRacks)
	return command
}

func (a *app) whatif(ctx context.Context, s *session.Session, stopped []cluster.BrokerID, racks []string) error {
	snapshot, err := a.read(ctx, s, cluster.WhatIfQuery())
	if err != nil {
		return err
	}
	// A dedicated controller is no broker, but stopping it is a fair question.
	brokers := slices.DeleteFunc(slices.Clone(stopped), func(id cluster.BrokerID) bool {
		return slices.ContainsFunc(snapshot.Voters, func(v cluster.Voter) bool { return v.ID == id })
	})
	if err := requireBrokers(snapshot, brokers); err != nil {
		return err
	}
	for _, rack := range racks {
		members := snapshot.RackBrokers(rack)
		if len(members) == 0 {
			return badInput(fmt.Errorf("no broker is in rack %q: 'ballast racks' lists the racks", rack))
		}
		stopped = append(stopped, members...)
	}
	slices.Sort(stopped)
	outlook := report.NewWhatIf(snapshot, slices.Compact(stopped))
	if err := a.emit(outlook); err != nil {
		return err
	}
	return verdict(outlook.Safe)
}

func (a *app) auditCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "audit",
		Short: "Find risky settings and placement, each with its fix",
		Long: `Find what could cost data or availability later, say what can go wrong, and give the
fix. Exits 3 if a finding has the severity danger.`,
		Example: `  ballast audit
  ballast audit -o json | jq -r '.[] | select(.severity == "danger") | .summary'`,
		Args: takes(0, 0),
		RunE: a.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			snapshot, err := a.read(ctx, s, actions.AuditQuery())
			if err != nil {
				return err
			}
			history, err := s.History()
			if err != nil {
				return err
			}
			findings := actions.Audit(snapshot, history)
			if err := a.emit(report.NewAudit(findings)); err != nil {
				return err
			}
			return verdict(cluster.Known(!actions.Dangerous(findings)))
		}),
	}
}

func (a *app) assessCommand() *cobra.Command {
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
		RunE: a.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			return a.assess(ctx, s, sizing, sample)
		}),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.Var(count(&sizing.Target), "target", "the number of brokers to test (default the fewest)")
	flags.Var(optional(&sizing.Retention, "TIME", units.ParseDuration), "retention", "how long new data stays on the brokers' disks")
	flags.Var(optional(&sizing.WriteRate, "RATE", units.ParseRate), "throughput", "what reaches all disks: the producers' rate times RF (default sampled)")
	flags.Var(optional(&sizing.Disk, "SIZE", parsePositiveBytes), "disk", "the size of a broker's disk")
	flags.Var(optional(&sizing.Cores, "N", parseCount), "cores", "the cores of a broker")
	flags.Var(optional(&sizing.Cost, "PRICE", parseAmount), "cost", "the price of a broker")
	flags.Var(optional(&sizing.Padding, "PERCENT", parsePercent), "padding", "the margin on new data (default 10%)")
	flags.Var(count(&sizing.PartitionsPerCore), "partitions-per-core", "the most that a core should serve (default 1000)")
	flags.Var(count(&sizing.MaxPartitions), "max-partitions", "warn above this many in the cluster (default 50000)")
	flags.Var(parsed(&sample, "TIME", "3s", units.ParseDuration), "sample", "how long to measure the write rate; 0s leaves it unknown")
	return command
}

func (a *app) assess(ctx context.Context, s *session.Session, sizing actions.Sizing, sample time.Duration) error {
	snapshot, err := a.read(ctx, s, actions.AssessQuery())
	if err != nil {
		return err
	}
	if !sizing.WriteRate.Known && s.Live() && sample > 0 {
		a.say("Measuring the write rate for " + units.Duration(sample) + "; --throughput gives it instead.")
		if err := pause(ctx, sample); err != nil {
			return err
		}
		earlier := snapshot
		if snapshot, err = s.Read(ctx, actions.AssessQuery()); err != nil {
			return err
		}
		sizing.WriteRate = cluster.WriteRate(earlier, snapshot)
	}
	history, err := s.History()
	if err != nil {
		return err
	}
	return a.emit(report.Assessment(actions.Assess(snapshot, history, sizing)))
}
