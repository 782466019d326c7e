package cli

import (
	"context"

	"github.com/spf13/cobra"

	"ballast/actions"
	"ballast/cluster"
	"ballast/ui/session"
)

const (
	flagWithoutLock  = "without-lock"
	usageWithoutLock = "go on although the shared job lock in the cluster is unavailable"
)

func shareCommand(a *app) *cobra.Command {
	return newChange(a, actions.ShareJobs, inPlace, &cobra.Command{
		Use:   "share",
		Short: "Keep jobs and their lock in the cluster, for every operator to see",
		Long: `Create topic ` + cluster.JournalTopic + `, and copy this state directory's jobs to it. From then on every
ballast that reaches the cluster uses it: anyone can watch, steer or take over a job, and only
one job moves data at a time. On a cluster that shares already, this copies the jobs that the
topic lacks.`,
		Example: "  ballast jobs share",
		Args:    takes(0, 0),
	}).with(func([]string) error { return nil })
}

func unshareCommand(a *app) *cobra.Command {
	return newChange(a, actions.UnshareJobs, inPlace, &cobra.Command{
		Use:   "unshare",
		Short: "Stop sharing jobs, and delete their topic",
		Long: `Copy the shared jobs to this state directory, and delete topic ` + cluster.JournalTopic + `. No job may
be unfinished. With --without-lock it deletes a topic that cannot be read.`,
		Example: "  ballast jobs unshare",
		Args:    takes(0, 0),
	}).with(func([]string) error { return nil })
}

// warnOfLock says when what follows may lack other operators' jobs.
func (pr *printer) warnOfLock(s *session.Session) {
	if history, _ := s.History(); history.Sharing.Unavailable != "" {
		pr.warn(history.Sharing.Unavailable + ". Only this state directory's copies are known, and they may be out of date")
	}
}

func resumeJob(ctx context.Context, s *session.Session, id string, withoutLock bool) (*session.Job, error) {
	if withoutLock {
		return s.ResumeWithoutLock(ctx, id)
	}
	return s.Resume(ctx, id)
}
