package cli_test

import "testing"

func TestResumeOfADoneJobFailsWhileItsBrokerIsDown(t *testing.T) {
	withPinnedJob(t, "demote", func(t *testing.T, job pinnedJob) {
		ballast := job.ballast
		driver, _ := ballast.start("decommission 6 --yes --throttle 1KiB/s --max-moves 1")
		ballast.awaitMoves(0, 1)
		noError(t, job.cluster.Stop(6))
		ballast.run(0, "jobs throttle off")
		noError(t, driver.Wait())
		done := ballast.newestJob()
		requireSame(t, "the job's state", "done", done.State)

		ballast.run(1, "jobs resume "+done.ID)
		noError(t, job.cluster.Start(6))
		ballast.run(0, "jobs resume "+done.ID)
	})
}
