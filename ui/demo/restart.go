package demo

import (
	"context"
	"time"

	"ballast/actions/job"
)

// downtime is how long a node of the demo stays down in a restart: long enough to be seen, and to fall behind.
const downtime = 3 * time.Second

// Restart stops one of the demo's brokers or standby controllers, and starts it again. It is a job.RestartFunc.
func (c *Cluster) Restart(ctx context.Context, node job.Node, log func(string)) error {
	if c.brokers.Stop(int32(node.ID)) == nil { // it may be down already
		log("stopped")
		select {
		case <-time.After(downtime):
		case <-ctx.Done():
		}
	}
	if err := c.brokers.Start(int32(node.ID)); err != nil {
		return err
	}
	log("started")
	return nil
}
