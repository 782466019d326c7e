package cli_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ballast/cluster/clustertest"
)

var (
	program = flag.String("ballast", "", "the absolute `path` of a binary to run in place of this code, in the tests of releases")
	pin     = flag.String("pin", "", "have TestPin add the files that ballast writes to testdata/released/`name`")
)

const releasedDir = "testdata/released"

// useChosenProgram makes -ballast what the test's operators run.
func useChosenProgram(t *testing.T) {
	if *program != "" {
		dir := t.TempDir()
		noError(t, os.Symlink(*program, filepath.Join(dir, "ballast")))
		t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
}

// within has the operator keep profiles and journals under dir.
func (o operator) within(dir string) operator {
	o.env = append(append(o.env[:len(o.env):len(o.env)], ownEnvironment(dir)...), "USER=operator")
	return o
}

// jobSeen is what the pinned jobs' tests read of `jobs show`.
type jobSeen struct {
	ID, State, Kind, Title, By, Started string
	Partitions                          struct{ Total, Done, Open int }
	Unrestored                          []map[string]any
}

func (o operator) newestJob() jobSeen {
	o.t.Helper()
	var jobs []jobSeen
	if o.decode(0, "jobs", &jobs); len(jobs) == 0 {
		return jobSeen{}
	}
	return jobs[0]
}

// awaitMoves waits until the newest job has this many moves done and open.
func (o operator) awaitMoves(done, open int) {
	clustertest.Eventually(o.t, "the job to be under way", func() error {
		if got := o.newestJob().Partitions; got.Done < done || got.Open < open {
			return fmt.Errorf("its moves are %+v", got)
		}
		return nil
	})
}

// recordings leave a job each, on the untouched cluster.
var recordings = map[string]func(*testing.T, rebuilt, operator){
	"interrupted-decommission": func(t *testing.T, _ rebuilt, ballast operator) {
		driver, _ := ballast.start("decommission 4 --yes --throttle 1MiB/s --max-moves 1")
		ballast.awaitMoves(1, 1)
		ballast.run(0, "jobs throttle 1KiB/s --max-moves 2")
		ballast.awaitMoves(1, 2)
		noError(t, driver.Process.Kill())
		_ = driver.Wait()
		ballast.run(0, "jobs limit --max-moves 3") // an order that no driver has taken
	},
	"lowered-min-isr": func(t *testing.T, _ rebuilt, ballast operator) {
		driver, _ := ballast.start("scale --rf 3 legacy --yes --lower-min-isr --throttle 1KiB/s --max-moves 2")
		ballast.awaitMoves(0, 2)
		noError(t, driver.Process.Signal(os.Interrupt))
		_ = driver.Wait()
	},
	"demote": func(_ *testing.T, _ rebuilt, ballast operator) {
		ballast.run(0, "demote 5 --yes")
	},
	"unrestored-cancel": func(t *testing.T, c rebuilt, ballast operator) {
		driver, _ := ballast.start("scale --rf 3 logs --yes --throttle 1KiB/s")
		ballast.awaitMoves(0, 3)
		noError(t, c.Stop(2))
		ballast.try("jobs cancel --yes")
		_ = driver.Wait()
		noError(t, c.Start(2))
	},
}

// TestPin is no check: it is run once for a release, to keep what that release writes.
func TestPin(t *testing.T) {
	if *pin == "" {
		t.Skip("it needs -pin NAME")
	}
	useChosenProgram(t)
	earlier, home := given(os.ReadDir(releasedDir))(t), filepath.Join(releasedDir, *pin)
	noError(t, os.Mkdir(home, 0o755)) // pins are never replaced
	noError(t, os.CopyFS(filepath.Join(home, "theme"), os.DirFS(filepath.Join(releasedDir, earlier[len(earlier)-1].Name(), "theme"))))
	pinSurfaces(t, filepath.Join(home, "surface"))
	for name, leaveJob := range recordings {
		c, dir := rebuild(t, untouched()), t.TempDir()
		ballast := newOperator(t, strings.Join(c.Addrs(), ",")).within(dir)
		leaveJob(t, c, ballast)
		noError(t, os.CopyFS(filepath.Join(home, name), os.DirFS(dir)))
		for file, content := range map[string]any{"cluster.json": c.layout(), "job.json": ballast.newestJob()} {
			noError(t, os.WriteFile(filepath.Join(home, name, file), append(given(json.Marshal(content))(t), '\n'), 0o644))
		}
	}

	dir := t.TempDir()
	ballast := newOperator(t, "").within(dir)
	ballast.run(0, "profile add prod -b kafka-1.example:9093,kafka-2.example:9093 --read-only --theme high-contrast "+
		"--cluster-id pinned --admin-api kafka-1.example:9644 --address-map kafka-1.example:9093=127.0.0.1:19091 "+
		"-X security.protocol=SASL_SSL -X sasl.mechanism=SCRAM-SHA-512 -X sasl.username=ops -X sasl.password=${env:PROD_PASSWORD}")
	ballast.run(0, "profile add lab -b 127.0.0.1:9092")
	ballast.run(0, "profile use prod")
	noError(t, os.CopyFS(filepath.Join(home, "profiles"), os.DirFS(dir)))
}
