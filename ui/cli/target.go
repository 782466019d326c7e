package cli

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster/profile"
	"ballast/ui/session"
)

const addressMapKey = "ballast.address.map"

// target is what the flags and variables say about the cluster to work on.
type target struct {
	bootstrap, config, profile, from string
	properties                       []string
	admin, addresses                 string
	readOnly                         bool
	stateDir, exec                   string
	interval, timeout                time.Duration

	namedByFlag bool // and not only by variables
}

func (a *app) addGlobalFlags(root *cobra.Command) {
	t, flags := a.target, root.PersistentFlags()
	t.interval, a.output = session.DefaultInterval, formatTable
	flags.VarP(word(&t.bootstrap, "HOST:PORT"), flagBootstrap, "b", "brokers to connect to, separated by commas (alias --brokers)")
	flags.VarP(word(&t.config, "FILE"), flagConfig, "F", "a Java client.properties or a librdkafka file")
	flags.StringArrayVarP(&t.properties, flagProperty, "X", nil, "a client setting, as `KEY=VALUE`; may be repeated")
	flags.Var(word(&t.profile, "NAME"), flagProfile, "a named cluster from the config file")
	flags.Var(word(&t.from, "FILE"), flagFrom, "read a snapshot instead of a cluster; - is standard input")
	latch(flags, &t.readOnly, flagReadOnly, "send no request that changes the cluster")
	flags.Var(word(&t.admin, "HOST:PORT"), flagAdmin, "the addresses of Redpanda's Admin API, separated by commas")
	flags.Var(word(&t.addresses, "FROM=TO"), flagAddresses, "connect to TO where a broker advertises FROM; separate pairs by commas")
	flags.Var(parsed(&t.interval, "TIME", "2s", parsePositiveDuration), "interval", "time between polls")
	flags.Var(parsed(&t.timeout, "TIME", "", parsePositiveDuration), flagTimeout, "the longest wait for one answer (default from the client file, or from the network's speed)")
	flags.Var(word(&t.stateDir, "DIR"), "state-dir", "where job journals are stored (default $XDG_STATE_HOME/ballast)")
	flags.VarP(parsed(&a.output, "FORMAT", "table", oneOf(formatTable, formatJSON, formatPlan, formatReassignment)), "output", "o",
		"table or json; with --dry-run also plan or reassignment")

	completeFlag(root, flagProfile, completeProfiles)
	completeFlag(root, "output", choices(formatTable, formatJSON, formatPlan, formatReassignment))
}

func (t *target) sources() profile.Sources {
	pairs := slices.Clone(t.properties)
	if t.addresses != "" {
		pairs = append(pairs, addressMapKey+"="+t.addresses)
	}
	return profile.Sources{
		Bootstrap: t.bootstrap, File: t.config, Pairs: pairs, Profile: t.profile, Admin: t.admin, ReadOnly: t.readOnly,
		Timeout: t.timeout,
	}
}

// open prepares a session on a live cluster. It does not touch the network.
func (t *target) open(sources profile.Sources, restart job.RestartFunc) (*session.Session, *profile.Connection, error) {
	sources.ReadOnly, sources.Timeout = t.readOnly, t.timeout
	conn, err := profile.Resolve(sources)
	if err != nil {
		return nil, nil, err
	}
	s, err := session.OpenWithRestart(conn, session.Options{StateDir: t.stateDir, Interval: t.interval, Target: t.spell(sources, conn)}, restart)
	return s, conn, err
}

// spell gives the flags that lead a later command to the same cluster and journals, in any shell and whichever profile
// is current by then.
func (t *target) spell(sources profile.Sources, conn *profile.Connection) actions.Target {
	var addresses string
	secrets := slices.DeleteFunc(slices.Clone(sources.Pairs), func(pair string) bool {
		value, isMap := strings.CutPrefix(pair, addressMapKey+"=")
		if isMap {
			addresses = value
		}
		return isMap
	})
	switch named := conn.Name != conn.Bootstrap[0]; {
	case sources.Bootstrap != "" || sources.Profile != "":
	case named:
		sources.Profile = strings.TrimSuffix(conn.Name, " via "+conn.Bootstrap[0])
	case sources.File == "" || len(secrets) > 0:
		sources.Bootstrap = strings.Join(conn.Bootstrap, ",")
	}
	var flags []string
	for _, flag := range [][2]string{
		{"-b", sources.Bootstrap}, {"-F", absolute(sources.File)}, {"--" + flagProfile, sources.Profile},
		{"--" + flagAdmin, sources.Admin}, {"--" + flagAddresses, addresses}, {"--state-dir", absolute(t.stateDir)},
	} {
		if flag[1] != "" {
			flags = append(flags, flag[:]...)
		}
	}
	if t.timeout > 0 {
		flags = append(flags, "--"+flagTimeout, t.timeout.String())
	}
	return actions.NewTarget(flags, len(secrets) > 0)
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" && path != "-" {
		return full
	}
	return path
}

// addExecFlag is for the commands that may drive a rolling restart.
func (t *target) addExecFlag(command *cobra.Command) {
	command.Flags().Var(word(&t.exec, "CMD"), "exec", "the shell command that restarts the node in $BROKER_ID, $BROKER_HOST and $BROKER_RACK")
}
