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

// switcher offers other clusters to a console, and opens the one that is chosen.
type switcher struct {
	model    *Model
	clusters *Clusters // nil if there are no others
	opening  string    // the cluster being opened, or ""
}

func (s *switcher) action(do func() screen.Intent) screen.Action {
	action := screen.Action{Binding: keys.Clusters.As("switching clusters"), Do: do}
	if s.clusters == nil {
		action.Off = "this console is bound to its cluster"
	}
	return action
}

func (s *switcher) pick() screen.Intent { return screen.Ask(s.menu()) }

func (s *switcher) menu() *form.Menu {
	menu, clusters := &form.Menu{Title: "Open a cluster"}, s.clusters
	if clusters == nil {
		return menu
	}
	if clusters.Profiles != nil {
		profiles, err := clusters.Profiles()
		if err != nil {
			s.model.workspace.Do(screen.Fail(err))
		}
		for _, profile := range profiles {
			note := profile.Address
			if profile.ReadOnly {
				note = "read-only · " + note
			}
			menu.Items = append(menu.Items, form.Item{Label: profile.Name, Note: note, Do: func() screen.Intent { return s.open(profile.Name, clusters.OpenProfile) }})
		}
	}
	return &form.Menu{Title: menu.Title, Items: append(menu.Items,
		form.Item{Key: "d", Label: "Demo", Note: "a cluster in this process, to try and to break", Do: s.startDemo},
		form.Item{Key: "a", Label: "Address…", Note: "connect to a broker by host:port", Do: s.askForAddress},
	)}
}

func (s *switcher) askForAddress() screen.Intent {
	var address string
	return screen.Ask(&form.Form{
		Title: "Connect", Verb: "connect", Submit: func() screen.Intent { return s.open(address, s.clusters.OpenAddress) },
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

func (s *switcher) startDemo() screen.Intent {
	start := s.clusters.StartDemo
	if start == nil {
		return s.open("the demo", nil)
	}
	return s.open("the demo", func(ctx context.Context, _ string) (*Cluster, error) { return start(ctx) })
}

func (s *switcher) switchTo(name string) screen.Intent {
	return s.model.workspace.Perform(s.action(func() screen.Intent {
		switch {
		case name == "":
			return s.pick()
		case strings.Contains(name, ":"):
			return s.open(name, s.clusters.OpenAddress)
		}
		return s.open(name, s.clusters.OpenProfile)
	}))
}

// open leaves the present cluster only once the other is open.
func (s *switcher) open(name string, opener func(context.Context, string) (*Cluster, error)) screen.Intent {
	switch {
	case opener == nil:
		return screen.Say(draw.Warning, "This console cannot open "+name+".")
	case s.opening != "":
		return screen.Say(draw.Warning, "Still opening "+s.opening+".")
	}
	m := s.model
	return m.unlessDriving("Leave", func() screen.Intent {
		s.opening = name
		var opened *link
		opening := task.Try(func() (*Cluster, error) {
			c, err := opener(m.links.ctx, name)
			if err == nil {
				opened = m.links.hold(newLink(c))
			}
			return c, err
		}, func(c *Cluster, err error) tea.Cmd {
			if s.opening = ""; err != nil {
				return m.workspace.Do(screen.Fail(err))
			}
			left := m.link
			m.leave()
			m.enter(opened, c)
			return tea.Batch(m.follow(), func() tea.Msg {
				m.links.release(left)
				return nil
			})
		})
		return screen.Several{screen.Say(draw.Accent, "Opening "+name+"…"), screen.Background(opening)}
	})
}
