package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/clusterfile"
	"ballast/cluster/profile"
	"ballast/ui/session"
)

// clusterAccess opens sessions on the target and reads from them, after any sample of traffic that is due.
type clusterAccess struct {
	target *target
	sample cluster.Maybe[time.Duration] // for which to measure traffic; unknown if the operator did not say
	in     *input
	out    *printer
}

// open returns a session on the cluster or the snapshot that was named, and the theme of its profile. It does not
// touch the network.
func (a *clusterAccess) open() (s *session.Session, theme string, err error) {
	if a.target.from != "" {
		snapshot, err := readFile(a.in, a.target.from, clusterfile.ReadSnapshot)
		if err != nil {
			return nil, "", err
		}
		return session.Offline(absolute(a.target.from), snapshot), "", nil
	}
	s, conn, err := a.target.open(a.target.sources(), job.Shell(a.target.exec))
	if errors.Is(err, profile.ErrNoCluster) {
		return nil, "", badInput(fmt.Errorf("%w, or --from for a snapshot; 'ballast demo' starts one to try", err))
	} else if err != nil {
		return nil, "", badInput(err)
	}
	for _, warning := range conn.Warnings {
		a.out.warn(warning)
	}
	return s, conn.Theme, nil
}

// inSession adapts work that needs a session for cobra.
func (a *clusterAccess) inSession(work func(ctx context.Context, s *session.Session, args []string) error) func(*cobra.Command, []string) error {
	return does(func(ctx context.Context, args []string) error {
		s, _, err := a.open()
		if err != nil {
			return err
		}
		defer s.Close()
		return work(ctx, s, args)
	})
}

// read takes a snapshot, and says on standard error what it lacks.
func (a *clusterAccess) read(ctx context.Context, s *session.Session, query cluster.Query) (*cluster.Snapshot, error) {
	if err := a.measure(ctx, s); err != nil {
		return nil, err
	}
	snapshot, err := s.Read(ctx, query)
	if err == nil {
		a.out.warnOfGaps(snapshot)
	}
	return snapshot, err
}

// pause waits, unless the context ends first.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
