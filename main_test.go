package main

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"ballast/cluster/clusterfile"
	"ballast/cluster/synthetic"
)

func build(t testing.TB) string {
	program := filepath.Join(t.TempDir(), "ballast")
	command := exec.Command("go", "build", "-buildvcs=false", "-o", program, "-ldflags", "-s -X main.version=1.2.0 -X main.commit=3c58e75", ".")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

// The order in which packages start up, and what the linker stamps, show only in the program as it is shipped.
func TestTheBuiltProgram(t *testing.T) {
	program := build(t)

	t.Run("a command asks the terminal nothing", func(t *testing.T) {
		command, terminal, _ := startOnSilentTerminal(t, program, "--version")
		screen := readUntil(t, terminal, "\n")
		if !strings.HasPrefix(screen, "ballast 1.2.0 (commit 3c58e75, go1.") {
			t.Errorf("it printed %q, want only the version", screen)
		}
		if err := command.Wait(); err != nil {
			t.Error(err)
		}
	})

	t.Run("with no cluster there is a start screen", func(t *testing.T) {
		command, terminal, _ := startOnSilentTerminal(t, program)
		readUntil(t, terminal, "Demo")
		fmt.Fprint(terminal, "\x03")
		readUntil(t, terminal, "\x1b[?1049l")
		if err := command.Wait(); err != nil {
			t.Error(err)
		}
	})

	t.Run("the demo goes with its terminal, and leaves nothing", func(t *testing.T) {
		command, terminal, home := startOnSilentTerminal(t, program, "demo")
		readUntil(t, terminal, "6/6")
		terminal.Close()
		_ = command.Wait()
		if !command.ProcessState.Exited() {
			t.Errorf("it ended with %v, and not by itself", command.ProcessState)
		}
		if left, _ := os.ReadDir(home); len(left) > 0 {
			t.Errorf("it left %v behind", left)
		}
	})
}

// startOnSilentTerminal gives the program a terminal that answers no query, and one directory for all it may write.
func startOnSilentTerminal(t *testing.T, program string, args ...string) (command *exec.Cmd, terminal *os.File, home string) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	command, home = exec.CommandContext(ctx, program, args...), t.TempDir()
	command.Env = []string{"TERM=xterm-256color", "LANG=C.UTF-8", "HOME=" + home, "TMPDIR=" + home}
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 30, Cols: 120})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { terminal.Close() })
	return command, terminal, home
}

func readUntil(t *testing.T, terminal *os.File, text string) string {
	t.Helper()
	var screen []byte
	for chunk := make([]byte, 4096); !bytes.Contains(screen, []byte(text)); {
		n, err := terminal.Read(chunk)
		if err != nil {
			t.Fatalf("%v before %q appeared in %q", err, text, screen)
		}
		screen = append(screen, chunk[:n]...)
	}
	return string(screen)
}

var rest = flag.Duration("rest", 20*time.Second, "how long BenchmarkDemo leaves each demo running")

// BenchmarkDemo reports how soon the headless demo is ready, its peak memory, and its share of a core from then on.
// It reads /proc, so it needs Linux. Run it with -benchtime 1x.
func BenchmarkDemo(b *testing.B) {
	program := build(b)
	var large bytes.Buffer
	if err := clusterfile.WriteSnapshot(&large, synthetic.Large.Build(1)); err != nil {
		b.Fatal(err)
	}
	b.Run("default", func(b *testing.B) { measureDemo(b, nil, program) })
	b.Run("large-twin", func(b *testing.B) { measureDemo(b, large.Bytes(), program, "--twin", "-") })
}

func measureDemo(b *testing.B, input []byte, program string, flags ...string) {
	for b.Loop() {
		command := exec.CommandContext(b.Context(), program, append([]string{"demo", "--headless"}, flags...)...)
		command.Stdin, command.Env = bytes.NewReader(input), []string{"TMPDIR=" + b.TempDir()}
		output, err := command.StdoutPipe()
		began := time.Now()
		if err == nil {
			err = command.Start()
		}
		if err == nil {
			_, err = bufio.NewReader(output).ReadString('\n')
		}
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(time.Since(began).Milliseconds()), "ms-to-ready")

		// Fields 14 and 15 of stat are user and system time, in hundredths of a second.
		ticks := func() float64 { return fromProc(b, command, "stat", `^(?:\S+ ){13}(\d+) (\d+)`) }
		before := ticks()
		time.Sleep(*rest)
		b.ReportMetric((ticks()-before)/rest.Seconds(), "%-of-a-core")
		b.ReportMetric(fromProc(b, command, "status", `VmHWM:\s*(\d+)`)*1024/1e6, "peak-MB")
		b.ReportMetric(0, "ns/op")
		_ = command.Process.Signal(os.Interrupt)
		if err := command.Wait(); err != nil {
			b.Fatal(err)
		}
	}
}

// fromProc adds up the numbers that a pattern captures in one of a process's files.
func fromProc(b *testing.B, command *exec.Cmd, file, pattern string) (sum float64) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", command.Process.Pid, file))
	if err != nil {
		b.Skip(err)
	}
	for _, digits := range regexp.MustCompile(pattern).FindStringSubmatch(string(text))[1:] {
		n, _ := strconv.ParseFloat(digits, 64)
		sum += n
	}
	return sum
}
