package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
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

// addVersionFlag stands in for cobra's own flag, whose wording only a template can change. Once text/template is in
// use the linker keeps every exported method, which adds 9 MB to the binary.
func addVersionFlag(root *cobra.Command, build Build) {
	asked := root.Flags().BoolP("version", "v", false, "print the version")
	settle, run := root.PersistentPreRunE, root.RunE
	root.PersistentPreRunE = func(command *cobra.Command, args []string) error {
		if *asked { // so that it works whatever the variables hold
			return nil
		}
		return settle(command, args)
	}
	root.RunE = func(command *cobra.Command, args []string) error {
		if !*asked {
			return run(command, args)
		}
		_, err := fmt.Fprintln(command.OutOrStdout(), "ballast", build)
		return err
	}
}
