package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"ballast/cluster"
)

// topicFilter picks topics by their cleanup policy and by how long they keep records. The zero value picks all.
type topicFilter struct {
	policies          []string
	shortest, longest cluster.Maybe[time.Duration]
}

func (f *topicFilter) addFlags(command *cobra.Command) {
	policies := []string{"delete", "compact"}
	command.Flags().Var(repeated(&f.policies, "POLICY", oneOf(policies...)), "cleanup-policy", "only topics whose policy includes this: delete, compact, or both with a comma")
	command.Flags().Var(optional(&f.shortest, "TIME", cluster.ParseRetentionTime), "min-retention", "only topics that keep records at least this long, like 7d or forever")
	command.Flags().Var(optional(&f.longest, "TIME", cluster.ParseRetentionTime), "max-retention", "only topics that keep records at most this long, like 6h")
	completeFlag(command, "cleanup-policy", choices(policies...))
}

func (f *topicFilter) empty() bool {
	return len(f.policies) == 0 && !f.shortest.Known && !f.longest.Known
}

func (f *topicFilter) check(args []string) error {
	switch {
	case len(args) > 0 && !f.empty():
		return fmt.Errorf("a filter picks from the list of all topics, so it cannot go with the name %q", args[0])
	case f.shortest.Value > f.longest.Or(cluster.Forever):
		return errors.New("--min-retention is longer than --max-retention, so no topic could match")
	}
	return nil
}

// matches is unknown for a topic whose settings could not be read.
func (f *topicFilter) matches(r cluster.Retention) cluster.Maybe[bool] {
	kept, byTime := r.Time(), f.shortest.Known || f.longest.Known
	if len(f.policies) > 0 && r.Policy == "" || byTime && !kept.Known {
		return cluster.Maybe[bool]{}
	}
	for _, policy := range f.policies {
		if !r.Has(policy) {
			return cluster.Known(false)
		}
	}
	return cluster.Known(kept.Value >= f.shortest.Value && kept.Value <= f.longest.Or(cluster.Forever))
}
