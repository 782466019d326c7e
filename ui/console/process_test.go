//go:build linux

package console_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"ballast/cluster/synthetic"
	"ballast/ui/demo"
)

// process is the real binary on a terminal that answers no queries.
type process struct {
	*os.File
	pid    int
	mu     sync.Mutex
	output []byte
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
	p := &process{File: terminal, pid: cmd.Process.Pid}
	go func() {
		buffer := make([]byte, 1<<16)
		for n, err := terminal.Read(buffer); err == nil; n, err = terminal.Read(buffer) {
			p.mu.Lock()
			p.output = append(p.output, buffer[:n]...)
			p.mu.Unlock()
		}
	}()
	return p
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
// frame, what an idle console sends to the terminal, and the peak of resident memory after a tour of the screens.
func BenchmarkProcess(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "ballast")
	if output, err := exec.Command("go", "build", "-o", binary, "ballast").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	twin, err := demo.Start(demo.Options{Twin: synthetic.Large.Build(1), Memory: 256 << 20})
	if err != nil {
		b.Fatal(err)
	}
	defer twin.Close()
	for b.Loop() {
		started := time.Now()
		p := startProcess(b, binary, twin.Bootstrap()[0])
		p.await(b, "Overview")
		b.ReportMetric(time.Since(started).Seconds()*1000, "first-frame-ms")
		p.await(b, "200,000 partitions")
		const dwell, idle = 4 * time.Second, 15 * time.Second
		time.Sleep(dwell)
		before := len(p.received())
		time.Sleep(idle)
		b.ReportMetric(float64(len(p.received())-before)/idle.Seconds(), "idle-B/s")
		for _, keys := range []string{"2", "3", "4", "7", "5", "oooooooo", "/topic\r"} {
			_, _ = p.WriteString(keys)
			time.Sleep(dwell)
		}
		b.ReportMetric(p.peakMegabytes(b), "peak-MB")
	}
}
