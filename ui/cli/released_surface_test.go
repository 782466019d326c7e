package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/ui/cli"
)

// facts are statements that a script may rely on, one a line. A release may add facts, and must keep every earlier one.
type facts map[string]bool

func (f facts) add(format string, args ...any) { f[fmt.Sprintf(format, args...)] = true }

func (f facts) lacking(wanted []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(fact string) bool { return f[fact] })
}

// implied reports a fact that only begins another, and so need not be pinned.
func (f facts) implied(fact string) bool {
	for other := range f {
		if rest, begins := strings.CutPrefix(other, fact); begins && strings.IndexAny(rest, " .[,") == 0 {
			return true
		}
	}
	return false
}

// surfaces gather the facts of each pinned listing. One that takes time may stop once it has those wanted.
var surfaces = map[string]func(t *testing.T, wanted []string) facts{
	"commands.txt": commandFacts, "output.txt": outputFacts, "fields.txt": fieldFacts, "metrics.txt": metricFacts,
}

func TestReleasedSurfaceIsKept(t *testing.T) {
	for name, gather := range surfaces {
		t.Run(name, func(t *testing.T) {
			eachRelease(t, "surface", func(t *testing.T, dir string) {
				wanted := strings.Split(strings.TrimSpace(string(given(os.ReadFile(filepath.Join(dir, name)))(t))), "\n")
				if broken := gather(t, wanted).lacking(wanted); len(broken) > 0 {
					t.Errorf("these held in the release, and do not now:\n%s", strings.Join(broken, "\n"))
				}
			})
		})
	}
}

func pinSurfaces(t *testing.T, dir string) {
	noError(t, os.Mkdir(dir, 0o755))
	for name, gather := range surfaces {
		found := gather(t, nil)
		listing := strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(found)), found.implied), "\n") + "\n"
		noError(t, os.WriteFile(filepath.Join(dir, name), []byte(listing), 0o644))
	}
}

// commandFacts has every command with every flag that it takes, its own or inherited.
func commandFacts(*testing.T, []string) facts {
	found := facts{}
	var walk func(*cobra.Command)
	walk = func(command *cobra.Command) {
		path := command.CommandPath()
		found.add("%s", path)
		for _, alias := range command.Aliases {
			found.add("%s, or %s", path, alias)
		}
		note := func(flag *pflag.Flag) {
			name := "--" + flag.Name
			if flag.NoOptDefVal == "" {
				name += " VALUE"
			}
			found.add("%s %s", path, name)
			if flag.Shorthand != "" {
				found.add("%s %s, or -%s", path, name, flag.Shorthand)
			}
			if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
				found.add("%s %s defaults to %s", path, name, flag.DefValue)
			}
		}
		command.LocalFlags().VisitAll(note)
		command.InheritedFlags().VisitAll(note)
		for _, sub := range command.Commands() {
			walk(sub)
		}
	}
	walk(cli.Commands())
	return found
}

// fieldFacts has the JSON names in the exported types that commands print. Many are left out of the output while they
// are empty, so no run would show them all.
func fieldFacts(*testing.T, []string) facts {
	found := facts{}
	var walk func(path string, t reflect.Type, within []reflect.Type)
	walk = func(path string, t reflect.Type, within []reflect.Type) {
		switch {
		case t.Implements(reflect.TypeFor[json.Marshaler]()) || slices.Contains(within, t):
		case t.Kind() == reflect.Pointer:
			walk(path, t.Elem(), within)
		case t.Kind() == reflect.Slice || t.Kind() == reflect.Map:
			walk(path+"[]", t.Elem(), within)
		case t.Kind() == reflect.Struct:
			for field := range t.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if name == "" && field.Anonymous {
					walk(path, field.Type, append(within, t))
				} else if name != "" && name != "-" {
					found.add("%s.%s", path, name)
					walk(path+"."+name, field.Type, append(within, t))
				}
			}
		}
	}
	for _, printed := range []any{actions.Plan{}, actions.Finding{}, actions.Assessment{}, job.Status{}} {
		walk(reflect.TypeOf(printed).String(), reflect.TypeOf(printed), nil)
	}
	return found
}

// outputFacts runs each command on a healthy cluster, a hurt one and a moving one, and notes its exit code and the
// path and type of each JSON value.
func outputFacts(t *testing.T, _ []string) facts {
	c, found := rebuild(t, untouched()), facts{}
	ballast := newOperator(t, c.Addr(6))
	run := func(stage string, lines ...string) {
		for _, line := range lines {
			spelled := strings.ReplaceAll(line, "ADDRESS", c.Addr(5))
			if strings.Contains(line, "JOB") {
				spelled = strings.ReplaceAll(line, "JOB", ballast.newestJob().ID)
			}
			stdout, _, code := ballast.try(spelled)
			found.add("%s: %s: exits %d", stage, line, code)
			var document any
			if json.Unmarshal([]byte(stdout), &document) == nil {
				found.addShape(fmt.Sprintf("%s: %s: $", stage, line), document)
			}
		}
	}
	run("healthy", "status -o json", "status --brokers ADDRESS", "status --wait 1m", "whatif --stop 4 -o json",
		"whatif --stop 4,5 -o json", "whatif --stop-rack a -o json", "whatif --stop 9", "brokers -o json", "racks -o json",
		"topics -o json", "topics legacy -o json", "topics nothing", "partitions -o json", "moves -o json", "audit -o json",
		"assess --throughput 1KB/s --retention 1h --cores 8 --cost 271 -o json", "snapshot", "nothing", "status --nothing",
		"status --from nothing.json", "jobs show", "--version", "completion bash",
		"decommission 4 --dry-run -o json", "decommission 4 --dry-run -o reassignment", "decommission 4",
		"decommission 4 --yes --read-only", "unregister 4 --yes -o json", "scale --rf 7 logs --yes -o json",
		"scale --rf 3 legacy --yes -o json", "scale --rf 3 legacy --lower-min-isr --dry-run -o json", "rebalance --leaders-only --dry-run",
		"elect --yes -o json", "topics create new --partitions 2 --rf 3 --min-isr 2 --yes -o json", "topics set new --min-isr 1 --yes -o json",
		"demote 5 --yes -o json", "promote 5 --yes", "scale --rf 2 new --yes -o json", "jobs rollback JOB --yes -o json",
		"profile add lab -b 127.0.0.1:9092", "profile list -o json", "profile remove lab", "profile use lab")

	driver, _ := ballast.start("scale --rf 3 logs --yes --throttle 1KiB/s")
	ballast.awaitMoves(0, 3)
	run("moving", "moves -o json", "partitions --moving --wide -o json", "jobs -o json", "jobs pause -o json", "jobs show -o json",
		"jobs throttle 2KiB/s", "jobs limit --max-moves 9", "decommission 4 --yes", "jobs cancel --yes -o json")
	_ = driver.Wait()
	found.add("moving: the cancelled driver: exits %d", driver.ProcessState.ExitCode())

	noError(t, c.Stop(1))
	run("broker 1 down", "status -o json", "status --wait 100ms", "whatif --stop 2 -o json", "brokers -o json", "audit -o json",
		"partitions --offline --wide -o json", "decommission 1 --force --dry-run -o json", "snapshot")
	c.Close()
	run("cluster gone", "status", "whatif --stop 1", "elect --yes")
	return found
}

// addShape notes each value's type. Of a null it notes only that it is there, since what is unknown may become known.
func (f facts) addShape(path string, value any) {
	f.add("%s", path)
	switch v := value.(type) {
	case map[string]any:
		for key, inner := range v {
			f.addShape(path+"."+key, inner)
		}
	case []any:
		for _, inner := range v {
			f.addShape(path+"[]", inner)
		}
	case float64:
		f.add("%s is a number", path)
	case string, bool:
		f.add("%s is a %T", path, v)
	}
}

var (
	metricsURL = regexp.MustCompile(`http://\S+/metrics`)
	metricLine = regexp.MustCompile(`(?m)^# TYPE ballast_.*|^ballast_\w+(\{.*\})?`)
	labelValue = regexp.MustCompile(`="(\\.|[^"])*"`)
)

// metricFacts scrapes a cluster with a job and a lagging follower, and notes each metric's type and labels.
func metricFacts(t *testing.T, wanted []string) facts {
	c := rebuild(t, untouched())
	ballast := newOperator(t, c.Addr(6))
	noError(t, c.Slow(3))
	noError(t, c.Wipe(3))
	ballast.start("apply --yes --throttle 32KiB/s " + writeMove(t, "logs", 2, 5, 4))
	_, log := ballast.start("serve --metrics 127.0.0.1:0")
	log.await(t, "/metrics")

	// Some metrics need several polls. A pin cannot know which to wait for, so it watches for a while.
	found, watched := facts{}, time.Now().Add(15*time.Second)
	for deadline := time.Now().Add(patience / 2); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		response, err := http.Get(metricsURL.FindString(log.String()))
		noError(t, err)
		text := given(io.ReadAll(response.Body))(t)
		response.Body.Close()
		for _, line := range metricLine.FindAllString(string(text), -1) {
			found.add("%s", labelValue.ReplaceAllString(line, ""))
		}
		if len(found.lacking(wanted)) == 0 && (wanted != nil || time.Now().After(watched)) {
			break
		}
	}
	return found
}

func writeMove(t *testing.T, topic string, partition int, replicas ...int32) string {
	path := filepath.Join(t.TempDir(), "move.json")
	move := map[string]any{"topic": topic, "partition": partition, "replicas": replicas}
	noError(t, os.WriteFile(path, given(json.Marshal(map[string]any{"partitions": []any{move}}))(t), 0o600))
	return path
}
