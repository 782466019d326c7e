//go:build linux

package console

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/creack/pty"
)

func TestTheConsoleEndsWhenItsTerminalClosesWithNoSignal(t *testing.T) {
	const inChild = "BALLAST_TEST_CONSOLE_CHILD"
	if os.Getenv(inChild) != "" {
		if err := Run(context.Background(), Options{}); err != nil {
			t.Fatal(err)
		}
		return
	}
	window, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	// The terminal is not the child's controlling one, so closing it sends no SIGHUP.
	child := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env, child.Stdin, child.Stdout = append(os.Environ(), inChild+"=1"), terminal, terminal
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	terminal.Close()
	var shown []byte
	for buffer := make([]byte, 4096); !bytes.Contains(shown, []byte("Open a cluster")); {
		n, err := window.Read(buffer)
		if shown = append(shown, buffer[:n]...); err != nil {
			t.Fatalf("%v after %q", err, shown)
		}
	}
	window.Close()
	if err := child.Wait(); err != nil {
		t.Errorf("the console did not end by itself: %v", err)
	}
}

func TestAProgramLeavesTheSchedulerAlone(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	newRig(t, healthy(), Options{}).Program(io.Discard, tea.WithInput(nil))
	if threads := runtime.GOMAXPROCS(0); threads != 2 {
		t.Errorf("GOMAXPROCS is %d", threads)
	}
}
