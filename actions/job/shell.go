package job

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"
)

// hostName matches names and addresses, and nothing that a program could take for an option.
var hostName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[\w:][\w.:%-]*)?$`) })

// rackName matches text that stays one plain word in a second shell, such as the one that ssh starts.
var rackName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[\pL\pN_/:][\pL\pN_/:.,=@+%-]*)?$`) })

// Shell restarts a node by running a command with sh -c, with BROKER_ID, BROKER_HOST and BROKER_RACK in its environment.
// Nothing is substituted into the text. It returns nil for an empty command.
//
// A command that is cut off between a stop and a start leaves a broker down. So it runs in a session of its own and
// writes to a file, not a pipe: neither Ctrl-C nor the end of this process ends it.
func Shell(command string) RestartFunc {
	if command == "" {
		return nil
	}
	return func(ctx context.Context, node Node, log func(string)) error {
		if !hostName().MatchString(node.Host) {
			return fmt.Errorf("it was not run, since the node advertises %q, which is not a valid host name", node.Host)
		}
		if !rackName().MatchString(node.Rack) {
			if strings.Contains(command, "BROKER_RACK") {
				return fmt.Errorf("it was not run, since it uses BROKER_RACK and the node's rack is %q, which a shell could misread", node.Rack)
			}
			node.Rack = "" // a script that the command calls may read it
		}
		output, err := os.CreateTemp("", "ballast-restart-")
		if err != nil {
			return fmt.Errorf("it was not run, because no file could be created for its output (set TMPDIR to a writable directory): %w", err)
		}
		defer output.Close()
		cmd := exec.Command("sh", "-c", command)
		cmd.Env = append(os.Environ(), "BROKER_ID="+node.ID.String(), "BROKER_HOST="+node.Host, "BROKER_RACK="+node.Rack)
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, &syscall.SysProcAttr{Setsid: true}
		if err := os.Remove(output.Name()); err != nil {
			return err
		}
		if err := cmd.Start(); err != nil {
			return err
		}
		var result error
		follower := &outputFollower{ctx: ctx, file: output, exited: make(chan struct{}), limit: math.MaxInt64}
		go func() {
			result = cmd.Wait()
			close(follower.exited)
		}()
		if err := eachLine(follower, log); !errors.Is(err, io.EOF) {
			return err
		}
		return result
	}
}

// eachLine passes on the start of each line, until the reader fails.
func eachLine(r io.Reader, log func(string)) error {
	lines := bufio.NewReader(r)
	for continued := false; ; {
		line, cut, err := lines.ReadLine()
		if err != nil {
			return err
		}
		if !continued {
			log(string(line))
		}
		continued = cut
	}
}

// outputFollower reads a file as a command writes it, and ends with what was there when the command exited. A daemon
// that the command has started may go on writing.
type outputFollower struct {
	ctx           context.Context
	file          *os.File
	exited        chan struct{}
	offset, limit int64
}

func (f *outputFollower) Read(buffer []byte) (int, error) {
	for {
		select {
		case <-f.ctx.Done():
			return 0, f.ctx.Err()
		case <-f.exited:
			if info, err := f.file.Stat(); err == nil {
				f.limit = min(f.limit, info.Size())
			}
			if f.offset >= f.limit {
				return 0, io.EOF
			}
		default:
		}
		n, err := f.file.ReadAt(buffer, f.offset)
		if f.offset += int64(n); n > 0 {
			return n, nil
		} else if !errors.Is(err, io.EOF) {
			return 0, err
		}
		select {
		case <-f.ctx.Done():
		case <-f.exited:
		case <-time.After(100 * time.Millisecond):
		}
	}
}
