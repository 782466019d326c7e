// Package job carries out plans. It is the only code that changes a cluster.
//
// A Store keeps one journal for each job. Whatever a job is about to change is in its journal first, and each step
// can be repeated safely, so a job that is cut off anywhere can be resumed by any process that sees the journal.
//
// The decisions are made in internal/machine, and carried out by internal/runner. docs/architecture.md describes both.
package job
