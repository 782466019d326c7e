package workspace

import (
	"slices"

	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/browse"
	"ballast/ui/console/internal/screen/jobs"
)

// Tab is one of the main screens.
type Tab struct {
	Name string
	make func(*screen.Cluster) screen.Screen
}

// Tabs lists the main screens in the order of their keys.
var Tabs = [...]Tab{
	{"Overview", browse.Overview}, {"Brokers", browse.Brokers}, {"Racks", browse.Racks}, {"Topics", browse.Topics},
	{"Partitions", browse.Partitions}, {"Jobs", jobs.List}, {"Audit", browse.Audit}, {"Events", browse.Events},
}

// Pages is the way from a tab to the open page. A tab keeps its page, and so its cursor and filter, while another is shown.
type Pages struct {
	cluster *screen.Cluster
	tab     int
	tabs    [len(Tabs)]*Page // each is made when it is first shown
	stack   []*Page          // opened from the tab
}

// Tab is the position in Tabs of the screen from which the open page was reached.
func (p *Pages) Tab() int { return p.tab }

// Trail is the pages from the tab to the open one.
func (p *Pages) Trail() []*Page {
	if p.tabs[p.tab] == nil {
		p.tabs[p.tab] = &Page{screen: Tabs[p.tab].make(p.cluster), cluster: p.cluster}
	}
	return append([]*Page{p.tabs[p.tab]}, p.stack...)
}

// Open is the page in view.
func (p *Pages) Open() *Page {
	trail := p.Trail()
	return trail[len(trail)-1]
}

func (p *Pages) goTo(tab int) { p.tab, p.stack = (tab+len(Tabs))%len(Tabs), nil }

func (p *Pages) push(s screen.Screen) {
	p.stack = append(p.stack, &Page{screen: s, cluster: p.cluster})
}

func (p *Pages) pop() { p.stack = slices.Delete(p.stack, len(p.stack)-1, len(p.stack)) }

func (p *Pages) replace(s screen.Screen) {
	p.pop()
	p.push(s)
}
