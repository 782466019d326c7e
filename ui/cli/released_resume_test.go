package cli_test

import "testing"

func TestReleasedCancelRestoresItsSettingsWhenResumed(t *testing.T) {
	withPinnedJob(t, "unrestored-cancel", func(t *testing.T, job pinnedJob) {
		job.ballast.run(0, "jobs resume "+job.ID)
		job.ballast.run(0, "elect --yes") // the broker that was down has lost its leaderships
		job.cluster.requireLayout(untouched())
		if now := job.seen(); now.State != "cancelled" || len(now.Unrestored) > 0 {
			t.Errorf("the job is %s, and still lists %v", now.State, now.Unrestored)
		}
	})
}
