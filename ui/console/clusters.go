package console

import (
	"context"
	"errors"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/task"
)

// startScreen offers the clusters when none was named.
type startScreen struct {
	menu *form.Menu
}

func (m *Model) newStartScreen() *startScreen {
	menu := m.clusterMenu()
	menu.Items = append(menu.Items, form.Item{Key: "q", Label: "Quit", Do: m.quit})
	return &startScreen{menu}
}

func (s *startScreen) press(press tea.KeyMsg) tea.Cmd {
	if _, then := s.menu.Press(press); then != nil {
		return then()
	}
	return nil
}

func (s *startScreen) draw(width, height int) []draw.Line {
	box := min(width-2, dialogWidth)
	intro := []draw.Line{draw.Badge.Of(" ballast "), nil, draw.Muted.Of("Keeps Kafka and Redpanda clusters level.")}
	menu := draw.Box(draw.Title.Of("Open a cluster"), nil, s.menu.Rows(box-draw.BoxPadding, height-len(intro)-5), box)
	hints := []draw.Line{draw.Join(draw.Space(2), form.Hint("↑↓", "choose"), form.Hint("enter", "open"))}
	lines := draw.Indent(draw.Stack(intro, menu, hints), (width-box)/2)
	return append(draw.Height(nil, (height-len(lines))/3), lines...)
}

func (m *Model) switchAction(do func() tea.Cmd) screen.Action {
	action := screen.Action{Binding: keys.Clusters.As("switching clusters"), Do: do}
	if m.options.Clusters == nil {
		action.Off = "this console is bound to its cluster"
	}
	return action
}

func (m *Model) pickCluster() tea.Cmd { return m.desk.Ask(m.clusterMenu()) }

func (m *Model) clusterMenu() *form.Menu {
	menu, clusters := &form.Menu{Title: "Open a cluster"}, m.options.Clusters
	if clusters == nil {
		return menu
	}
	if clusters.Profiles != nil {
		profiles, err := clusters.Profiles()
		if err != nil {
			m.desk.Fail(err)
		}
		for _, profile := range profiles {
			note := profile.Address
			if profile.ReadOnly {
				note = "read-only · " + note
			}
			menu.Items = append(menu.Items, form.Item{Label: profile.Name, Note: note, Do: func() tea.Cmd { return m.open(profile.Name, clusters.OpenProfile) }})
		}
	}
	return &form.Menu{Title: menu.Title, Items: append(menu.Items,
		form.Item{Key: "d", Label: "Demo", Note: "a cluster in this process, to try and to break", Do: m.startDemo},
		form.Item{Key: "a", Label: "Address…", Note: "connect to a broker by host:port", Do: m.askForAddress},
	)}
}

func (m *Model) askForAddress() tea.Cmd {
	var address string
	return m.desk.Ask(&form.Form{
		Title: "Connect", Verb: "connect", Submit: func() tea.Cmd { return m.open(address, m.options.Clusters.OpenAddress) },
		Fields: []*form.Field{{
			Label: "Brokers", Value: "localhost:9092", Help: "host:port, or several with commas. For TLS or SASL, start ballast with -F or --profile.",
			Take: func(value string) error {
				if address = value; value == "" {
					return errors.New("give a broker's address, like localhost:9092")
				}
				return nil
			},
		}},
	})
}

func (m *Model) startDemo() tea.Cmd {
	start := m.options.Clusters.StartDemo
	if start == nil {
		return m.open("the demo", nil)
	}
	return m.open("the demo", func(ctx context.Context, _ string) (*Cluster, error) { return start(ctx) })
}

func (m *Model) switchTo(name string) tea.Cmd {
	return m.desk.Perform(m.switchAction(func() tea.Cmd {
		switch {
		case name == "":
			return m.pickCluster()
		case strings.Contains(name, ":"):
			return m.open(name, m.options.Clusters.OpenAddress)
		}
		return m.open(name, m.options.Clusters.OpenProfile)
	}))
}

// open leaves the present cluster only once the other is open.
func (m *Model) open(name string, opener func(context.Context, string) (*Cluster, error)) tea.Cmd {
	switch {
	case opener == nil:
		return m.desk.Say(draw.Warning, "This console cannot open "+name+".")
	case m.opening != "":
		return m.desk.Say(draw.Warning, "Still opening "+m.opening+".")
	}
	return m.unlessDriving("Leave", func() tea.Cmd {
		m.opening = name
		m.desk.Say(draw.Accent, "Opening "+name+"…")
		var opened *link
		return task.Try(func() (*Cluster, error) {
			c, err := opener(m.ctx, name)
			if err == nil {
				opened = m.hold(newLink(c))
			}
			return c, err
		}, func(c *Cluster, err error) tea.Cmd {
			if m.opening = ""; err != nil {
				return m.desk.Fail(err)
			}
			left := m.link
			m.leave()
			m.enter(opened, c)
			return tea.Batch(m.follow(), func() tea.Msg {
				m.release(left)
				return nil
			})
		})
	})
}
