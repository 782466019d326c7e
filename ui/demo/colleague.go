package demo

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/profile"
	"ballast/ui/session"
)

// handOver plays a second operator on another machine, who starts a decommission and leaves it half done.
func (c *Cluster) handOver(id int32) error {
	journals, err := os.MkdirTemp("", "ballast-demo-")
	if err != nil {
		return fmt.Errorf("make a directory for the colleague's journals (set TMPDIR to a writable one): %w", err)
	}
	own, err := session.Open(profile.Plaintext(c.name, c.Bootstrap()...), session.Options{StateDir: journals})
	if err != nil {
		_ = os.Remove(journals)
		return err
	}
	leave := func() {
		own.Close()
		_ = os.RemoveAll(journals) // what is left in a temporary directory harms nothing
	}
	pace := actions.DefaultPace()
	pace.Throttle, pace.MaxMoves = c.throttle, 4
	started, err := startShared(c.episodes.life, own.As("colleague"), actions.Request{Kind: actions.Decommission, Brokers: []cluster.BrokerID{cluster.BrokerID(id)}, Pace: pace})
	if err != nil {
		leave()
		return err
	}
	c.episodes.running.Go(func() {
		defer leave()
		awaitHalf(c.episodes.life, started)
	})
	return nil
}

// startShared has the cluster share its jobs, unless it does already, and then starts one.
func startShared(ctx context.Context, s *session.Session, request actions.Request) (*session.Job, error) {
	ctx, cancel := context.WithTimeout(ctx, 4*faultWait)
	defer cancel()
	if _, err := planned(ctx, s, request); err != nil { // so that a refusal changes nothing
		return nil, err
	}
	share, err := planned(ctx, s, actions.Request{Kind: actions.ShareJobs, Pace: request.Pace})
	if err != nil {
		return nil, err
	}
	if !share.Idle() {
		sharing, err := s.Start(ctx, share)
		if err != nil {
			return nil, err
		}
		select {
		case <-sharing.Done():
		case <-ctx.Done():
			return nil, fmt.Errorf("the colleague could not share the cluster's jobs: %w", ctx.Err())
		}
		if err := sharing.Err(); err != nil {
			return nil, err
		}
	}
	plan, err := planned(ctx, s, request)
	if err != nil {
		return nil, err
	}
	return s.Start(ctx, plan)
}

func planned(ctx context.Context, s *session.Session, request actions.Request) (*actions.Plan, error) {
	plan, err := s.Prepare(ctx, request)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(plan.Checks, func(c actions.Check) bool { return c.Verdict == actions.Refuse }); at >= 0 {
		return nil, fmt.Errorf("the colleague's plan was refused: %s %s", plan.Checks[at].Summary, plan.Checks[at].Remedy)
	}
	return plan, nil
}

func awaitHalf(ctx context.Context, j *session.Job) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-j.Done():
			return
		case <-ticker.C:
			if j.Status().Share() >= 0.5 {
				return
			}
		}
	}
}
