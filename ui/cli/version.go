package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// Build is what a release stamps into the binary. What is left empty comes from Go's own build information.
type Build struct {
	Version, Commit string
}

// String is what --version prints after the name: "1.2.0 (commit 3c58e75f00aa, go1.26.8, linux/amd64)".
func (b Build) String() string {
	var version, commit, modified string
	if info, ok := debug.ReadBuildInfo(); ok {
		version = strings.TrimPrefix(info.Main.Version, "(devel)")
		for _, setting := range info.Settings {
			switch {
			case setting.Key == "vcs.revision":
				commit = fmt.Sprintf("%.12s", setting.Value)
			case setting.Key == "vcs.modified" && setting.Value == "true":
				modified = ", modified"
			}
		}
	}
	return fmt.Sprintf("%s (commit %s, %s, %s/%s)", cmp.Or(b.Version, version, "devel"),
		cmp.Or(b.Commit, commit+modified, "unknown"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
