//go:build linux

package console_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"ballast/cluster/clustertest"
	"ballast/cluster/synthetic"
)

// process is the real binary on a terminal that answers no queries.
type process struct {
	*os.File
	pid    int
	mu     sync.Mutex
	output []byte
	wrote  chan struct{}
}

func (p *process) received() []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output
}

func (p *process) await(b *testing.B, text string) {
	for deadline := time.Now().Add(time.Minute); !bytes.Contains(p.received(), []byte(text)); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("no %q in %q", text, p.received())
		}
	}
}

func startProcess(b *testing.B, binary, bootstrap string) *process {
	cmd := exec.Command(binary, "-b", bootstrap, "--state-dir", b.TempDir())
	cmd.Env = []string{"TERM=xterm-256color", "HOME=" + b.TempDir()}
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 160, Rows: 50})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		terminal.Close()
	})
	p := &process{File: terminal, pid: cmd.Process.Pid, wrote: make(chan struct{}, 1)}
	go func() {
		buffer := make([]byte, 1<<16)
		for n, err := terminal.Read(buffer); err == nil; n, err = terminal.Read(buffer) {
			p.mu.Lock()
			p.output = append(p.output, buffer[:n]...)
			p.mu.Unlock()
			select {
			case p.wrote <- struct{}{}:
			default:
			}
		}
	}()
	return p
}

// pageTimes jumps between the ends of a table, and returns in order how long each key took to bring more text than a poll would.
func (p *process) pageTimes(b *testing.B, presses int) []time.Duration {
	const end, home, pageBytes = "G", "g", 2000
	var waits []time.Duration
	for i := range presses {
		time.Sleep(time.Duration(25+i%9) * time.Millisecond) // about the rate at which a held key repeats
		before, pressed := len(p.received()), time.Now()
		_, _ = p.WriteString([]string{end, home}[i%2])
		for len(p.received()) < before+pageBytes {
			select {
			case <-p.wrote:
			case <-time.After(time.Minute):
				b.Fatal("a key drew no page")
			}
		}
		waits = append(waits, time.Since(pressed))
	}
	slices.Sort(waits)
	return waits
}

func (p *process) peakMegabytes(b *testing.B) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	_, peak, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kibibytes float64
	if _, err := fmt.Sscan(string(peak), &kibibytes); err != nil {
		b.Fatal(err)
	}
	return kibibytes * 1024 / 1e6
}

// BenchmarkProcess runs the binary against an embedded cluster of 200,000 partitions. It reports the time to the first
// frame, what an idle console sends to the terminal, the time from key to terminal while it polls, and the peak of resident
// memory after a tour of the screens.
func BenchmarkProcess(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "ballast")
	if output, err := exec.Command("go", "build", "-o", binary, "ballast").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	twin := clustertest.Twin(b, binary, synthetic.AddDisks(synthetic.Large.Build(1), 1, 0.7, 1, 1, 1, 1))
	for b.Loop() {
		started := time.Now()
		p := startProcess(b, binary, twin)
		p.await(b, "Overview")
		b.ReportMetric(time.Since(started).Seconds()*1000, "first-frame-ms")
		p.await(b, "200,000 partitions")
		const dwell, idle = 4 * time.Second, 15 * time.Second
		time.Sleep(dwell)
		before := len(p.received())
		time.Sleep(idle)
		b.ReportMetric(float64(len(p.received())-before)/idle.Seconds(), "idle-B/s")
		tour := func(steps ...string) {
			for _, keys := range steps {
				_, _ = p.WriteString(keys)
				time.Sleep(dwell)
			}
		}
		tour("2", ":disks\r", "3", "4", ":groups\r", ":traffic\r", "7", "5")
		waits := p.pageTimes(b, 1000)
		b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "key-p50-ms")
		b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "key-p99-ms")
		tour("o", "l", "/topic\r") // sorts by leader, and filters
		b.ReportMetric(p.peakMegabytes(b), "peak-MB")
	}
}
