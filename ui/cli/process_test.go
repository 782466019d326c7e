package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"ballast/cluster/clustertest"
)

// operator runs ballast with a config and journals of its own.
type operator struct {
	t   *testing.T
	env []string
}

func newOperator(t *testing.T, bootstrap string) operator {
	env := append(ownEnvironment(t.TempDir()), "PATH="+os.Getenv("PATH"), "BALLAST_BOOTSTRAP_SERVER="+bootstrap)
	return operator{t, env}
}

// command splits the line at spaces. The process is killed when the test ends.
func (o operator) command(line string) *exec.Cmd {
	command := clustertest.Command(o.t, "ballast", strings.Fields(line)...)
	command.Env = o.env
	return command
}

func (o operator) try(line string) (stdout, stderr string, code int) {
	var out, errs strings.Builder
	command := o.command(line)
	command.Stdout, command.Stderr = &out, &errs
	if err := command.Run(); command.ProcessState == nil {
		o.t.Fatal(err)
	}
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

func (o operator) run(want int, line string) (stdout, stderr string) {
	o.t.Helper()
	stdout, stderr, code := o.try(line)
	if code != want {
		o.t.Fatalf("ballast %s: exit code %d, want %d\n%s%s", line, code, want, stdout, stderr)
	}
	return stdout, stderr
}

func (o operator) decode(want int, line string, into any) {
	o.t.Helper()
	stdout, _ := o.run(want, line+" -o json")
	if err := json.Unmarshal([]byte(stdout), into); err != nil {
		o.t.Fatalf("ballast %s: %v\n%s", line, err, stdout)
	}
}

// await repeats a command until its output has the text.
func (o operator) await(line, text string) {
	o.t.Helper()
	clustertest.Eventually(o.t, "ballast "+line+" to print "+text, func() error {
		if stdout, stderr, _ := o.try(line); !strings.Contains(stdout, text) {
			return fmt.Errorf("it printed:\n%s%s", stdout, stderr)
		}
		return nil
	})
}

// start leaves a command running, with both of its outputs going to the transcript.
func (o operator) start(line string) (*exec.Cmd, *transcript) {
	command, output := o.command(line), &transcript{}
	command.Stdout, command.Stderr = output, output
	if err := command.Start(); err != nil {
		o.t.Fatal(err)
	}
	return command, output
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (r *transcript) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(p)
}

func (r *transcript) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

func (r *transcript) await(t *testing.T, text string) {
	t.Helper()
	clustertest.Eventually(t, "the output to have "+text, func() error {
		if !strings.Contains(r.String(), text) {
			return fmt.Errorf("it is:\n%s", r)
		}
		return nil
	})
}

func requireExit(t *testing.T, command *exec.Cmd, want int, output *transcript) {
	t.Helper()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = command.Wait()
	}()
	select {
	case <-ended:
	case <-time.After(3 * time.Minute): // Wait outlasts even a kill while a child holds the output open
		t.Fatalf("%s does not end\n%s", command.Args, output)
	}
	if got := command.ProcessState.ExitCode(); got != want {
		t.Fatalf("%s: %v, want exit code %d\n%s", command.Args, command.ProcessState, want, output)
	}
}

func requireText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}
