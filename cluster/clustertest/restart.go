package clustertest

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
)

// Bounce ends a broker or a KRaft controller, cleanly unless kill is set, and starts it again. Like a service manager, it
// does not wait for the node to serve. Several may run at once.
func (c *Cluster) Bounce(id int32, kill bool) error {
	k, apache := c.nodes.(*kafka)
	if !apache {
		end := c.nodes.stop
		if kill {
			end = c.nodes.kill
		}
		_ = end(id) // it may be down already
		c.setStopped(id, false)
		return c.nodes.start(id)
	}
	signal := syscall.SIGTERM
	if kill {
		signal = syscall.SIGKILL
	}
	if err := k.process(id).end(signal); err != nil {
		return err
	}
	started, err := startJVM(k.release.java("kafka.Kafka", k.path(id, "properties")), k.path(id, "log"))
	if err != nil {
		return err
	}
	c.setStopped(id, false)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.jvms[id] = started
	return nil
}

func (k *kafka) process(id int32) *jvm {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.jvms[id]
}

// Freeze suspends a broker of Apache Kafka until the others have missed it, and then lets it go on.
func (c *Cluster) Freeze(id int32) error {
	process := c.nodes.(*kafka).process(id).process
	if err := process.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	c.setStopped(id, true)
	missed := poll(c.membershipAgreed)
	c.setStopped(id, false)
	if err := process.Signal(syscall.SIGCONT); err != nil {
		return err
	}
	return missed
}

// Shell returns a shell command that calls a function in this process with the id in $BROKER_ID, prints its error, and
// fails if there is one.
func (c *Cluster) Shell(t testing.TB, do func(id int32) error) string {
	t.Helper()
	dir := t.TempDir()
	var pipes []*os.File
	pipe := func(name string) *os.File {
		path := filepath.Join(dir, name)
		must(t, "make a named pipe", syscall.Mkfifo(path, 0o600))
		file, err := os.OpenFile(path, os.O_RDWR, 0)
		must(t, "open a named pipe", err)
		pipes = append(pipes, file)
		return file
	}
	asks, answers := pipe("ask"), map[string]*os.File{}
	for _, id := range slices.Concat(c.IDs(), sequence(firstController, c.options.Controllers)) {
		answers[fmt.Sprint(id)] = pipe(fmt.Sprint(id))
	}
	var calls sync.WaitGroup
	calls.Go(func() {
		for lines := bufio.NewScanner(asks); lines.Scan() && lines.Text() != ""; {
			name := lines.Text()
			calls.Go(func() {
				id, _ := strconv.Atoi(name)
				answer := "ok"
				if err := do(int32(id)); err != nil {
					answer = strconv.Quote(err.Error())
				}
				fmt.Fprintln(answers[name], answer)
			})
		}
	})
	t.Cleanup(func() {
		fmt.Fprintln(asks)
		calls.Wait()
		for _, file := range pipes {
			file.Close()
		}
	})
	return fmt.Sprintf(`cd '%s' && echo "$BROKER_ID" >ask && read -r answer <"$BROKER_ID" && echo "$answer" && test "$answer" = ok`, dir)
}
