// Package conformance holds the tests that keep the embedded cluster honest.
//
// TestConformance makes the same assertions of the embedded cluster and of
// Apache Kafka, and no scenario asks which of them it is running on. TestKcat and
// TestJavaTools point unmodified clients at the embedded cluster.
//
//	go test ./broker/conformance
//	BALLAST_TEST_KAFKA=4.4.0 go test ./broker/conformance
package conformance
