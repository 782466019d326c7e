package clustertest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"time"
)

// jvm is a server process that cannot outlive the tests.
type jvm struct {
	process *os.Process
	log     string
	exited  chan struct{}
}

// tether becomes the server and leaves a watcher on descriptor 3, a pipe that
// only the test process writes to. A line releases the watcher. The pipe
// closing without one means that the tests died, however they did.
const tether = `(trap '' INT; read -r _ <&3 || kill -KILL $$) & exec "$@" 3<&-`

func startJVM(command []string, log string) (*jvm, error) {
	output, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	watched, held, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()

	cmd := exec.Command("sh", append([]string{"-c", tether, "sh"}, command...)...)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = output, output, []*os.File{watched}
	if err := cmd.Start(); err != nil {
		held.Close()
		return nil, err
	}
	j := &jvm{process: cmd.Process, log: log, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // servers end by signal, so the status says nothing
		fmt.Fprintln(held)
		held.Close()
		close(j.exited)
	}()
	return j, nil
}

func (j *jvm) running() bool {
	select {
	case <-j.exited:
		return false
	default:
		return true
	}
}

// end signals the process and waits for it to exit.
func (j *jvm) end(signal os.Signal) error {
	_ = j.process.Signal(signal) // fails only if it has exited
	select {
	case <-j.exited:
		return nil
	case <-time.After(patience):
		return j.failure("ignored " + signal.String())
	}
}

func (j *jvm) waitListening(addr string) error {
	err := poll(func() error {
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			return conn.Close()
		}
		if !j.running() {
			return nil
		}
		return err
	})
	if err != nil || !j.running() {
		return j.failure("did not come up on " + addr)
	}
	return nil
}

func (j *jvm) failure(what string) error {
	log, _ := os.ReadFile(j.log)
	return fmt.Errorf("the server %s; its log ends:\n%s", what, log[max(0, len(log)-4000):])
}
