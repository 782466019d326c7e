package demo

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"ballast/broker"
	"ballast/cluster"
)

// Fault is a command that breaks or mends the demo.
type Fault struct {
	Name, Operand, Help string
	cause               cause
}

type cause func(c *Cluster, operand string) error

// Faults lists the commands that Do takes.
func Faults() []Fault {
	return []Fault{
		{"stop", "ID", "stop a broker, or one of the controllers 9001 and 9002", onBroker((*broker.Cluster).Stop)},
		{"crash", "ID", "kill a broker, which looks alive until its session ends", onBroker((*broker.Cluster).Crash)},
		{"start", "ID", "start it again", onBroker((*broker.Cluster).Start)},
		{"freeze", "ID", "suspend a broker, which then answers nothing", onBroker((*broker.Cluster).Freeze)},
		{"thaw", "ID", "let it go on", onBroker((*broker.Cluster).Thaw)},
		{"stop-rack", "RACK", "stop every broker in a rack", onRack((*broker.Cluster).StopRack)},
		{"start-rack", "RACK", "start them again", onRack((*broker.Cluster).StartRack)},
		{"slow", "ID", "make a broker's copying crawl", onBroker((*broker.Cluster).Slow)},
		{"heal", "ID", "let it copy at full speed again", onBroker((*broker.Cluster).Heal)},
		{"wipe", "ID", "empty a broker's disks", onBroker((*broker.Cluster).Wipe)},
		{"fill", dirOperand, "fill a disk to 92% with other files", fillTo(nearlyFull)},
		{"free", dirOperand, "delete those files again", fillTo(0)},
		{"fail", dirOperand, "fail a disk, until its broker restarts", onDir((*broker.Cluster).FailDir)},
		{"heat", "ID", "give a broker a busy topic to lead, for five minutes", withID((*Cluster).startSale)},
		{"add", "RACK", "add an empty broker", onRack(addBroker)},
		{"hand-over", "ID", "have a second operator decommission a broker, and leave half-way", withID((*Cluster).handOver)},
		{"controller", "ID|none", "move the controller, or take it away", moveController},
	}
}

func onRack(do func(*broker.Cluster, string) error) cause {
	return func(c *Cluster, rack string) error { return do(c.brokers, rack) }
}

func onBroker(do func(*broker.Cluster, int32) error) cause {
	return withID(func(c *Cluster, id int32) error { return do(c.brokers, id) })
}

func withID(do func(*Cluster, int32) error) cause {
	return func(c *Cluster, operand string) error {
		id, err := strconv.ParseInt(operand, 10, 32)
		if err != nil {
			return fmt.Errorf("%q is not a broker id: give a number, like 3", operand)
		}
		return do(c, int32(id))
	}
}

func addBroker(c *broker.Cluster, rack string) error {
	_, err := c.Add(rack)
	return err
}

func moveController(c *Cluster, operand string) error {
	if operand == "none" {
		return c.brokers.StopController()
	}
	return onBroker((*broker.Cluster).MoveController)(c, operand)
}

// Do carries out one fault command, such as "stop 3".
func (c *Cluster) Do(command string) error {
	words, faults := strings.Fields(command), Faults()
	at := slices.IndexFunc(faults, func(f Fault) bool { return len(words) > 0 && f.Name == words[0] })
	if at < 0 {
		forms := make([]string, len(faults))
		for i, f := range faults {
			forms[i] = f.Name + " " + f.Operand
		}
		return fmt.Errorf("%.40q is not a command: use %s", strings.TrimSpace(command), strings.Join(forms, ", "))
	}
	fault := faults[at]
	if len(words) != 2 {
		return fmt.Errorf("%s takes one argument: write %s %s", fault.Name, fault.Name, fault.Operand)
	}
	return fault.cause(c, words[1])
}

// Obey reads fault commands, one a line, until the input ends, and answers each with "ok" or "error: ...".
func (c *Cluster) Obey(in io.Reader, answers io.Writer) {
	lines := bufio.NewReader(in)
	for {
		line, tooLong, err := lines.ReadLine()
		if err != nil {
			return
		}
		command := strings.TrimPrefix(string(line), "\ufeff")
		switch {
		case tooLong:
			for more := true; more; {
				_, more, _ = lines.ReadLine()
			}
			err = errors.New("the line is too long: send one short command a line, like stop 3")
		case strings.TrimSpace(command) == "":
			continue
		default:
			err = c.Do(command)
		}
		if err != nil {
			fmt.Fprintln(answers, "error:", cluster.Plain(err.Error()))
		} else {
			fmt.Fprintln(answers, "ok")
		}
	}
}
