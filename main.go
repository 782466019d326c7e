// Command ballast is a terminal console for keeping Kafka and Redpanda clusters alive.
package main

import (
	"os"

	"ballast/ui/cli"
)

// A release sets these with -ldflags "-X main.version=1.2.0 -X main.commit=3c58e75".
var version, commit string

func main() { os.Exit(cli.Main(cli.Build{Version: version, Commit: commit})) }
