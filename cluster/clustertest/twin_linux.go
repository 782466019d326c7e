package clustertest

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"ballast/cluster"
	"ballast/cluster/clusterfile"
)

// Twin runs a ballast binary as the headless twin of a snapshot until the test ends, and returns its first address.
// It runs at the lowest priority, because a real cluster would not share the cores of what is being measured.
func Twin(t testing.TB, binary string, of *cluster.Snapshot) string {
	var snapshot bytes.Buffer
	if err := clusterfile.WriteSnapshot(&snapshot, of); err != nil {
		t.Fatal(err)
	}
	demo := exec.CommandContext(t.Context(), "nice", "-n", "19", binary, "demo", "--headless", "--port", "0", "--twin", "-")
	demo.Stdin, demo.Env = &snapshot, []string{"TMPDIR=" + t.TempDir()}
	demo.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	stdout, err := demo.StdoutPipe()
	if err == nil {
		err = demo.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = demo.Wait() })
	// Where Linux shares the cores between sessions first, nice counts only within one. Otherwise there is no such file.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/autogroup", demo.Process.Pid), []byte("19"), 0)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	addresses, ready := strings.CutPrefix(strings.TrimSpace(line), "bootstrap: ")
	if !ready {
		t.Fatalf("the twin printed %q: %v", line, err)
	}
	first, _, _ := strings.Cut(addresses, ",")
	return first
}
