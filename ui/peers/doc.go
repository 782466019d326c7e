// Package peers holds the benchmarks that run the ballast binary beside Kafka's own tools and kcat, and against
// itself on a cluster ten times the size. It has no code besides them; docs/benchmarks.md gives the commands.
package peers
