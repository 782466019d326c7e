// Package clustertest gives tests a cluster to work on, so that a scenario is
// written once and runs on the embedded cluster and on Apache Kafka.
//
// The variable BALLAST_TEST_KAFKA picks the back end:
//
//	unset      the embedded cluster, which needs only Go
//	4.4.0      that version of Apache Kafka in KRaft mode; also 3.9.2 and 3.3.2
//	3.9.2-zk   that version with ZooKeeper; also 2.8.2-zk and 2.4.1-zk
//
// Apache Kafka needs java (17 or later) and, until its jars are cached, mvn.
//
// A package shares one cluster between its tests:
//
//	func TestMain(m *testing.M) { clustertest.Main(m) }
//
//	func TestRestart(t *testing.T) {
//		c := clustertest.Shared(t)
//		topic := c.Topic(t, [][]int32{{1, 2, 3}}, "min.insync.replicas=2")
//		producer := c.Produce(t, topic)
//		c.Stop(t, 1)
//		c.Start(t, 1)
//		producer.Verify(t)
//	}
//
// Topics are deleted and stopped brokers restarted when the test ends. A test
// that stops brokers must not run in parallel with others on the same cluster,
// and one that unregisters a broker needs a cluster of its own, from New.
package clustertest
