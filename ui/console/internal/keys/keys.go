// Package keys defines every key of the console once. Dispatch, the hints, the help screen and the generated key
// reference all read it.
package keys

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"
)

// Binding is the keys for one thing.
type Binding struct {
	Keys    []string // the first is the one that hints show
	Hint    string   // a word or two
	Help    string
	Name    string // starts a sentence about it, where the hint cannot; may be empty
	Changes bool   // it leads to a change of the cluster, so it is off while the console is read-only
}

// Matches reports whether a key press is one of the binding's.
func (b Binding) Matches(press tea.KeyMsg) bool {
	if press.Type == tea.KeySpace {
		return slices.Contains(b.Keys, "space")
	}
	return slices.Contains(b.Keys, press.String())
}

// As gives the binding another hint.
func (b Binding) As(hint string) Binding {
	b.Hint = hint
	return b
}

func (b Binding) named(name string) Binding {
	b.Name = name
	return b
}

// Group is bindings that belong together.
type Group struct {
	Title    string
	Bindings []Binding
}

func view(hint, help string, keys ...string) Binding {
	return Binding{Keys: keys, Hint: hint, Help: help}
}

func change(hint, help string, keys ...string) Binding {
	return Binding{Keys: keys, Hint: hint, Help: help, Changes: true}
}

// Keys that work everywhere.
var (
	Screen       = view("screens", "Go to a screen", "1", "2", "3", "4", "5", "6", "7", "8")
	Next         = view("next screen", "Go to the next screen", "tab")
	Previous     = view("previous screen", "Go to the previous screen", "shift+tab")
	NextView     = view("next view", "Go to the next view of this screen, where it has several", "right", "]")
	PreviousView = view("previous view", "Go to the previous view", "left", "[")
	Open         = view("details", "Open the row under the cursor", "enter").named("Opening a row")
	Back         = view("back", "Clear the marks or the filter, else go back", "esc")
	Command      = view("command", "Type a command; tab completes it", ":")
	Help         = view("help", "Show keys and commands", "?")
	Refresh      = view("refresh", "Read the cluster now; in a preview, plan again", "ctrl+r")
	Clusters     = view("clusters", "Switch to another cluster", "ctrl+k")
	Fault        = view("faults", "Break or mend the demo cluster", "F").named("The menu of faults")
	Quit         = view("quit", "Quit; an unfinished job can be resumed", "q", "ctrl+c")
)

// Keys of tables and long texts.
var (
	Down     = view("down", "Move down", "j", "down")
	Up       = view("up", "Move up", "k", "up")
	PageDown = view("page down", "Move a page down", "pgdown", "ctrl+d")
	PageUp   = view("page up", "Move a page up", "pgup", "ctrl+u")
	Top      = view("top", "Go to the top", "g", "home")
	Bottom   = view("bottom", "Go to the bottom", "G", "end")
	Filter   = view("filter", "Filter the rows", "/")
	Sort     = view("sort", "Sort by a column: press its letter next", "o")
	Reverse  = view("reverse", "Reverse the order", "O")
	Mark     = view("mark", "Mark the row for the next action", "space")
	MarkAll  = view("mark all", "Mark all rows that the filter shows", "ctrl+a")
	Copy     = view("copy", "Copy the marked rows, or this one", "y")
	Save     = view("save", "Save the table as CSV", "ctrl+s")
)

// Keys that look into a cluster.
var (
	State    = view("state", "Partitions: show the next health state", "f")
	Settings = view("settings", "Topics: show all settings", "i").named("The list of settings")
	WhatIf   = view("what if", "What if these brokers, or this rack, stopped?", "w")
	Assess   = view("assess", "How few brokers can this cluster have?", "a")
	Moves    = view("all moves", "Show all open moves, including those of other tools", "v").named("The list of moves")
)

// Keys that start an operation.
var (
	Decommission  = change("decommission", "Move every replica off brokers", "d")
	Scale         = change("scale", "Change the replication factor of topics", "s")
	Elect         = change("elect", "Elect preferred leaders", "e")
	Unclean       = change("unclean election", "Elect out-of-sync replicas; loses records", "E")
	Rebalance     = change("rebalance", "Even out bytes, racks and leaders", "b")
	DrainDisk     = change("drain", "Empty a disk, or restore what a failed one held", "x").named("Draining a disk")
	EvenDisks     = change("even out", "Even out each broker's own disks", "=").named("Evening out the disks")
	Restart       = change("restart", "Restart brokers in turn, with proof", "B")
	DemoRoll      = change("watch a restart", "Demo: restart every broker, a rack at a time", "W").named("The demo's rolling restart")
	Demote        = change("demote", "Take leadership off brokers", "D")
	Promote       = change("promote", "Give demoted brokers their leadership back", "P")
	Recommission  = change("recommission", "Take a decommissioned broker back", "R")
	Unregister    = change("unregister", "Unregister an empty broker that has stopped", "U")
	NewTopic      = change("new topic", "Create a topic", "n")
	MinISR        = change("min ISR", "Set the min ISR of topics", "m")
	Retention     = change("retention", "Set how long or how much topics keep", "T")
	AddPartitions = change("add partitions", "Give topics more partitions", "+")
	Relocate      = change("move", "Move partitions or topics to brokers, or off them", "M")
	Leader        = change("leader", "Choose the leader of partitions", "L")
	Fix           = change("fix", "Audit: preview the fix of a finding", "f")
	Advice        = change("next step", "Preview the next step that a plan, a job or a what-if advises", "N")
)

// Keys of the Disks screen.
var (
	UncordonDisk = change("uncordon", "Let a cordoned disk take replicas again", "u")
	FillDisk     = view("fill", "Demo: fill this disk, or free it again", "f").named("Filling a disk")
	FailDisk     = view("fail", "Demo: fail this disk", "X").named("Failing a disk")
)

// Keys of a plan's preview.
var (
	Run         = change("run", "Go on to the confirmation", "enter")
	Edit        = view("edit", "Go back to the form", "e")
	Offer       = view("take offer", "Choose one of the ways past a refusal", "a", "b", "c", "d")
	Export      = view("export", "Save the plan as Kafka's reassignment JSON", "x")
	SavePlan    = view("save plan", "Save the whole plan as a file, for review and for apply", "S").named("Saving the plan")
	Why         = view("reason", "Say why; the reason is kept with the job", "r").named("The reason")
	CopyCommand = view("copy command", "Copy the command line that does the same", "y").named("Copying the command")
)

// Keys of jobs.
var (
	Pause    = change("pause", "Send no new moves, and restart no further node", "p")
	Resume   = change("resume", "Resume a paused or interrupted job", "r")
	Throttle = change("throttle", "Change the throttle and the concurrency", "t")
	Cancel   = change("cancel", "Cancel the job, or the chosen moves", "c")
	Rollback = change("roll back", "Undo the job, including its finished moves", "u")
	Log      = view("log", "Show what the job sent to the cluster", "l")
	Record   = view("record", "Show who, why, the checks, and every move and setting", "i").named("The record")
)

// Groups lists every binding.
func Groups() []Group {
	return []Group{
		{"Everywhere", []Binding{Screen, Next, Previous, NextView, PreviousView, Open, Back, Command, Help, Refresh, Clusters, Fault, Quit}},
		{"Operations", []Binding{Decommission, Scale, Elect, Unclean, Rebalance, Restart, DemoRoll, Demote, Promote, Recommission, Unregister, Relocate, Leader, NewTopic, MinISR, Retention, AddPartitions, Fix, Advice}},
		{"Questions", []Binding{WhatIf, Assess, State, Settings, Moves}},
		{"Tables", []Binding{Down, Up, PageDown, PageUp, Top, Bottom, Filter, Sort, Reverse, Mark, MarkAll, Copy, Save}},
		{"Disks", []Binding{DrainDisk, EvenDisks, UncordonDisk, FillDisk, FailDisk}},
		{"Plan preview", []Binding{Run, Edit, Offer, Why, SavePlan, Export, CopyCommand}},
		{"Jobs", []Binding{Pause, Resume, Throttle, Cancel, Rollback, Log, Record}},
	}
}

// Move returns where a movement key takes a position, which is not yet kept within bounds.
func Move(press tea.KeyMsg, at, page, last int) (to int, moved bool) {
	switch {
	case Down.Matches(press):
		return at + 1, true
	case Up.Matches(press):
		return at - 1, true
	case PageDown.Matches(press):
		return at + page, true
	case PageUp.Matches(press):
		return at - page, true
	case Top.Matches(press):
		return 0, true
	case Bottom.Matches(press):
		return last, true
	}
	return at, false
}
