package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/session"
)

const (
	flagSample    = "sample"
	longestSample = time.Hour
)

// sampling gives a command the flag --sample. Its first read then measures the traffic.
func (a *clusterAccess) sampling(command *cobra.Command) *cobra.Command {
	command.Flags().Var(optional(&a.sample, "TIME", parseSample), flagSample, "measure traffic for this long first, like 10s")
	return command
}

func parseSample(text string) (time.Duration, error) {
	d, err := units.ParseDuration(text)
	if err == nil && d > longestSample {
		return 0, fmt.Errorf("%q is too long for a sample: give at most %s, like 10s", text, units.Period(longestSample))
	}
	return d, err
}

// measure takes the sample that was asked for, once.
func (a *clusterAccess) measure(ctx context.Context, s *session.Session) error {
	sample := a.sample.Value
	if sample == 0 {
		return nil
	}
	if a.sample.Value = 0; !s.Live() {
		a.out.warn("--sample cannot measure a snapshot, which has rates only if it was taken with --sample")
		return nil
	}
	if sample >= time.Second {
		a.out.say("Measuring traffic for " + units.Period(sample) + ".")
	}
	return s.Measure(ctx, sample)
}

// measureFor is measure before a plan. One that goes by traffic takes a sample unasked.
func (a *clusterAccess) measureFor(ctx context.Context, s *session.Session, request actions.Request) error {
	if !a.sample.Known {
		sample, err := s.SampleFor(ctx, request)
		if err != nil {
			return err
		}
		a.sample = cluster.Known(sample)
	}
	return a.measure(ctx, s)
}
