package workspace

import (
	"slices"

	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/browse"
	"ballast/ui/console/internal/screen/jobs"
)

// View is one of the main screens. Its name is also its command.
type View struct {
	Name string
	make func(*screen.Cluster) screen.Screen
}

// Tab is the views of one subject. The first gives the tab its name, and is the one that its key opens.
type Tab []View

// Tabs lists the tabs in the order of their keys.
var Tabs = [...]Tab{
	{{"Overview", browse.Overview}},
	{
		{"Brokers", browse.Brokers},
		{"Disks", browse.Disks},
		{"Quorum", browse.Quorum},
	},
	{{"Racks", browse.Racks}},
	{
		{"Topics", browse.Topics},
		{"Groups", browse.Groups},
		{"Traffic", browse.Traffic},
	},
	{{"Partitions", browse.Partitions}},
	{{"Jobs", jobs.List}},
	{{"Audit", browse.Audit}},
	{{"Events", browse.Events}},
}

// Place is the position of a view in Tabs.
type Place struct{ Tab, View int }

// Name is the name of the view.
func (p Place) Name() string { return Tabs[p.Tab][p.View].Name }

// Places lists every view.
func Places() (all []Place) {
	for tab, views := range Tabs {
		for view := range views {
			all = append(all, Place{tab, view})
		}
	}
	return all
}

// Pages is the way from a view to the open page. A view keeps its page, and so its cursor and filter, while another is shown.
type Pages struct {
	cluster *screen.Cluster
	place   Place
	views   map[Place]*Page // each is made when it is first shown
	stack   []*Page         // opened from the view
}

// Place is the view from which the open page was reached.
func (p *Pages) Place() Place { return p.place }

// Trail is the pages from the view to the open one.
func (p *Pages) Trail() []*Page {
	if p.views[p.place] == nil {
		p.views[p.place] = &Page{screen: Tabs[p.place.Tab][p.place.View].make(p.cluster), cluster: p.cluster}
	}
	return append([]*Page{p.views[p.place]}, p.stack...)
}

// Open is the page in view.
func (p *Pages) Open() *Page {
	trail := p.Trail()
	return trail[len(trail)-1]
}

// Siblings is the views that the arrow keys go through, or nil if the open page is not one of several.
func (p *Pages) Siblings() Tab {
	if tab := Tabs[p.place.Tab]; len(tab) > 1 && len(p.stack) == 0 {
		return tab
	}
	return nil
}

// goTo wraps round at either end.
func (p *Pages) goTo(to Place) {
	tab := (to.Tab + len(Tabs)) % len(Tabs)
	p.place, p.stack = Place{tab, (to.View + len(Tabs[tab])) % len(Tabs[tab])}, nil
}

func (p *Pages) push(s screen.Screen) {
	p.stack = append(p.stack, &Page{screen: s, cluster: p.cluster})
}

func (p *Pages) pop() { p.stack = slices.Delete(p.stack, len(p.stack)-1, len(p.stack)) }

func (p *Pages) replace(s screen.Screen) {
	p.pop()
	p.push(s)
}
