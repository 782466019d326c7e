package cli_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ballast/cluster/clustertest"
	"ballast/cluster/profile"
	"ballast/themes"
)

// The tests in this file open what earlier releases wrote, which lies in testdata/released. See docs/testing.md.

// eachRelease runs a test on a copy of each release's directory of this name.
func eachRelease(t *testing.T, name string, test func(t *testing.T, dir string)) {
	if os.Getenv(clustertest.Variable) != "" {
		t.Skip("pinned files belong to the embedded cluster")
	}
	useChosenProgram(t)
	releases := given(os.ReadDir(releasedDir))(t)
	releases = slices.DeleteFunc(releases, func(release os.DirEntry) bool { // an earlier one may not have had this kind of job
		_, err := os.Stat(filepath.Join(releasedDir, release.Name(), name))
		return err != nil
	})
	if len(releases) == 0 {
		t.Fatalf("no release has pinned %s", name)
	}
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			dir := t.TempDir()
			noError(t, os.CopyFS(dir, os.DirFS(filepath.Join(releasedDir, release.Name(), name))))
			test(t, dir)
		})
	}
}

// pinnedJob is a job of an earlier release, on the cluster as that release left it.
type pinnedJob struct {
	jobSeen
	dir     string
	cluster rebuilt
	ballast operator
}

func withPinnedJob(t *testing.T, name string, test func(*testing.T, pinnedJob)) {
	eachRelease(t, name, func(t *testing.T, dir string) {
		var left layout
		job := pinnedJob{dir: dir}
		for file, into := range map[string]any{"cluster.json": &left, "job.json": &job.jobSeen} {
			noError(t, json.Unmarshal(given(os.ReadFile(filepath.Join(dir, file)))(t), into))
		}
		job.cluster = rebuild(t, left)
		job.ballast = newOperator(t, strings.Join(job.cluster.Addrs(), ",")).within(dir)
		test(t, job)
	})
}

func (j pinnedJob) file(t *testing.T, name string) string {
	return given(filepath.Glob(filepath.Join(j.dir, "state/ballast/jobs/*", j.ID, name)))(t)[0]
}

func (j pinnedJob) seen() (now jobSeen) {
	j.ballast.decode(0, "jobs show "+j.ID, &now)
	return now
}

func TestReleasedJobsOpenWhole(t *testing.T) {
	for name := range recordings {
		t.Run(name, func(t *testing.T) {
			withPinnedJob(t, name, func(t *testing.T, job pinnedJob) {
				journal := given(os.ReadFile(job.file(t, "journal.jsonl")))(t)
				requireSame(t, "the listed job", job.jobSeen, job.ballast.newestJob())
				requireSame(t, "the shown job", job.jobSeen, job.seen())
				noError(t, os.Remove(job.file(t, "status.json")))
				requireSame(t, "the job, from its journal alone", job.jobSeen, job.seen())

				var shown struct{ Log []struct{ Text string } }
				job.ballast.decode(0, "jobs show "+job.ID, &shown)
				for line := range strings.Lines(string(journal)) {
					var entry struct{ Record struct{ Log string } }
					noError(t, json.Unmarshal([]byte(line), &entry))
					if text := entry.Record.Log; text != "" && !slices.Contains(shown.Log, struct{ Text string }{text}) {
						t.Errorf("the log lacks %q", text)
					}
				}
				requireSame(t, "the journal after reading it", journal, given(os.ReadFile(job.file(t, "journal.jsonl")))(t))
			})
		})
	}
}

func TestReleasedJobsRollBack(t *testing.T) {
	for name := range recordings {
		if name == "unrestored-cancel" {
			continue // it has no move left to reverse
		}
		t.Run(name, func(t *testing.T) {
			withPinnedJob(t, name, func(t *testing.T, job pinnedJob) {
				job.ballast.run(0, "jobs rollback --yes --throttle off "+job.ID)
				job.cluster.requireLayout(untouched())
			})
		})
	}
}

func TestReleasedDecommissionResumes(t *testing.T) {
	for _, line := range []string{"jobs resume", "decommission 4 --yes"} {
		t.Run(strings.Fields(line)[0], func(t *testing.T) {
			withPinnedJob(t, "interrupted-decommission", func(t *testing.T, job pinnedJob) {
				job.ballast.await("jobs show", "throttle 1 KiB/s, at most 3 moves") // the order that no driver took
				job.ballast.run(0, line+" --throttle 1GiB/s")
				requireSame(t, "the newest job", job.ID+" done", job.ballast.newestJob().ID+" "+job.seen().State)

				want, got := untouched(), job.cluster.layout()
				cordoned := maps.Clone(want.Settings)
				cordoned["broker/4/cordoned.log.dirs"] = "*"
				requireSame(t, "the settings", cordoned, got.Settings)
				for i, p := range got.Topics["orders"] {
					if len(p.Replicas) != 3 || slices.Contains(p.Replicas, 4) || p.Target != nil {
						t.Errorf("orders:%d is %+v", i, p)
					}
				}
				job.ballast.run(0, "jobs rollback --yes --throttle off "+job.ID)
				job.cluster.requireLayout(want)
			})
		})
	}
}

func TestReleasedScalePutsMinISRBack(t *testing.T) {
	for line, rf := range map[string]int{"jobs resume --throttle 1GiB/s": 3, "jobs cancel --yes": 1} {
		t.Run(strings.Fields(line)[1], func(t *testing.T) {
			withPinnedJob(t, "lowered-min-isr", func(t *testing.T, job pinnedJob) {
				requireSame(t, "the lowered min ISR", "1", job.cluster.layout().Settings["topic/legacy/min.insync.replicas"])
				job.ballast.run(0, line)
				got := job.cluster.layout()
				requireSame(t, "the settings", untouched().Settings, got.Settings)
				for i, p := range got.Topics["legacy"] {
					if len(p.Replicas) != rf || p.Target != nil {
						t.Errorf("legacy:%d is %+v, want RF %d", i, p, rf)
					}
				}
			})
		})
	}
}

func TestReleasedDemoteIsUndoneByPromote(t *testing.T) {
	withPinnedJob(t, "demote", func(t *testing.T, job pinnedJob) {
		job.ballast.run(0, "promote 5 --yes")
		job.cluster.requireLayout(untouched())
	})
}

func TestReleasedUnrestoredSettingsGoWithTheNextJob(t *testing.T) {
	withPinnedJob(t, "unrestored-cancel", func(t *testing.T, job pinnedJob) {
		audit, _, _ := job.ballast.try("audit")
		requireText(t, audit, job.ID)
		job.ballast.run(0, "scale --rf 3 logs --yes")
		requireSame(t, "the settings", untouched().Settings, job.cluster.layout().Settings)
	})
}

func TestReleasedProfilesOpenWhole(t *testing.T) {
	eachRelease(t, "profiles", func(t *testing.T, dir string) {
		// An edit writes the file anew, and must lose nothing either.
		newOperator(t, "").within(dir).run(0, "profile add another -b 127.0.0.1:9092")
		t.Setenv("XDG_CONFIG_HOME", filepath.Join(dir, "config"))
		t.Setenv("PROD_PASSWORD", "unused")
		config := given(profile.Store{}.Load())(t)
		requireSame(t, "the profiles", []string{"another", "lab", "prod"}, config.Names())
		requireSame(t, "prod's Admin API", profile.Addresses{"kafka-1.example:9644"}, config.Profiles["prod"].Admin)
		requireSame(t, "prod's settings", []string{"ballast.address.map", "sasl.mechanism", "sasl.password", "sasl.username", "security.protocol"},
			slices.Sorted(maps.Keys(config.Profiles["prod"].Settings)))

		current := given(profile.Resolve(profile.Sources{}))(t)
		requireSame(t, "the current profile",
			[]any{"prod", []string{"kafka-1.example:9093", "kafka-2.example:9093"}, true, "high-contrast", "pinned",
				map[string]string{"kafka-1.example:9093": "127.0.0.1:19091"}},
			[]any{current.Name, current.Bootstrap, current.ReadOnly, current.Theme, current.ClusterID, current.AddressMap})
	})
}

func TestReleasedThemeOpensWhole(t *testing.T) {
	eachRelease(t, "theme", func(t *testing.T, dir string) {
		got, want := given(themes.Load(filepath.Join(dir, "theme.yaml")))(t), themes.Light()
		requireSame(t, "the colours",
			[]themes.Colour{{}, want.Muted, {Full: "#abc"}, {Full: "#d33682"}, {Full: "2"}, {Full: "214"}, {Full: "160"}, {Full: "#eee8d5"}, {Full: "0"}},
			[]themes.Colour{got.Text, got.Muted, got.Border, got.Accent, got.OK, got.Warning, got.Danger, got.Selected, got.SelectedText})
	})
}
