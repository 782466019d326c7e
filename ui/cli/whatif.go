package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"ballast/cluster"
	"ballast/ui/cli/internal/report"
	"ballast/ui/session"
)

// whatIfOffsets bounds what is read only to name the affected groups. The verdict does not depend on them.
const whatIfOffsets = 200_000

func whatifCommand(out *printer, access *clusterAccess, complete *completer) *cobra.Command {
	var stopped []cluster.BrokerID
	var racks []string
	var excluded cluster.TopicPattern
	command := &cobra.Command{
		Use:   "whatif (--stop ID[,ID] | --stop-rack RACK)",
		Short: "Say whether brokers or a rack are safe to stop",
		Long: `Say what stopping brokers would do, without stopping them. It is safe when:

  - the cluster has a controller, and its quorum would hold;
  - no partition would newly go offline or under min ISR;
  - no partition that is offline or under min ISR already would lose a running replica.

Exits 0 if it is safe, 3 if it is not, and 1 if ballast cannot tell.`,
		Example: `  ballast whatif --stop 3 && ssh kafka-3 sudo systemctl restart kafka
  ballast whatif --stop 3 --exclude 'scratch-.*'
  ballast whatif --stop-rack b -o json`,
		Args: takes(0, 0),
		PreRunE: func(*cobra.Command, []string) error {
			if len(stopped)+len(racks) == 0 {
				return misuse("nothing to stop: give --stop ID[,ID] or --stop-rack RACK")
			}
			return nil
		},
		RunE: access.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			return showWhatIf(ctx, out, access, s, stopped, racks, excluded)
		}),
	}
	command.Flags().Var(brokerIDs(&stopped), "stop", "the brokers to stop")
	command.Flags().Var(repeated(&racks, "RACK", parseWord), "stop-rack", "stop every broker in this rack")
	command.Flags().Var(parsed(&excluded, "REGEX", "", cluster.ParseTopicPattern), "exclude", "accept an outage of the topics whose names match; it is still reported")
	completeFlag(command, "stop", complete.brokers)
	completeFlag(command, "stop-rack", complete.racks)
	return command
}

func showWhatIf(ctx context.Context, out *printer, access *clusterAccess, s *session.Session, stopped []cluster.BrokerID, racks []string, excluded cluster.TopicPattern) error {
	query := cluster.WhatIfQuery()
	query.Want, query.OffsetLimit = query.Want|cluster.Groups, whatIfOffsets
	snapshot, err := access.read(ctx, s, query)
	if err != nil {
		return err
	}
	// A dedicated controller is no broker, but stopping it is a fair question.
	brokers := slices.DeleteFunc(slices.Clone(stopped), snapshot.IsVoter)
	// While the quorum cannot be read, an unlisted id may be a controller's.
	if err := requireBrokers(snapshot, brokers); err != nil && snapshot.Gap(cluster.Members) == nil && snapshot.Controller != cluster.Known(cluster.NoBroker) {
		return err
	}
	for _, rack := range racks {
		members := snapshot.RackBrokers(rack)
		if len(members) == 0 {
			return badInput(fmt.Errorf("no broker is in rack %q: '%s' lists the racks", rack, s.Target().Command("racks")))
		}
		stopped = append(stopped, members...)
	}
	slices.Sort(stopped)
	outlook := report.NewWhatIf(snapshot, slices.Compact(stopped), excluded, s.Target())
	if err := out.emit(outlook); err != nil {
		return err
	}
	return verdict(outlook.Safe)
}
