package step

import (
	"strings"

	"ballast/cluster"
)

// Turn is nodes that are restarted together.
type Turn struct {
	Nodes       []cluster.BrokerID `json:"nodes"`
	Controllers []cluster.BrokerID `json:"controllers,omitempty"` // those of them that are no brokers
	Rack        string             `json:"rack,omitempty"`
	Note        string             `json:"note,omitempty"` // why it has its place in the order
}

// Names is "broker 4", "brokers 1,4" or "controller 100", for some of the turn's nodes.
func (t Turn) Names(nodes ...cluster.BrokerID) string {
	var parts []string
	brokers := cluster.Without(nodes, t.Controllers...)
	if len(brokers) > 0 {
		parts = append(parts, Brokers(brokers))
	}
	if controllers := cluster.Without(nodes, brokers...); len(controllers) > 0 {
		parts = append(parts, strings.Replace(Brokers(controllers), "broker", "controller", 1))
	}
	return strings.Join(parts, " and ")
}

// Restart has nodes restarted in turns, and proves each restart.
type Restart struct{ Turns []Turn }

func (s Restart) Describe() []string {
	var lines []string
	for _, t := range s.Turns {
		text := "Restart " + t.Names(t.Nodes...)
		if t.Rack != "" {
			text += " in rack " + t.Rack
		}
		if t.Note != "" {
			text += " (" + t.Note + ")"
		}
		lines = append(lines, line(text)...)
	}
	return lines
}
func (Restart) Needs() Needs       { return Needs{Exclusive: true, OutlastsOutage: true} }
func (s Restart) accept(v Visitor) { v.Restart(s) }

// EndRoll ends a rolling restart before its last turn.
type EndRoll struct{ quick }

func (EndRoll) Describe() []string {
	return line("Let a restart that is under way finish, give leadership back, and end the job")
}
func (s EndRoll) accept(v Visitor) { v.EndRoll(s) }
