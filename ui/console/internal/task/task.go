// Package task keeps slow work off the path from a key to its frame.
package task

import tea "github.com/charmbracelet/bubbletea"

// Done is the message that ends a task. The root model calls it, so it may change what the console shows.
type Done func() tea.Cmd

// Go does work in the background, where it must not touch the console's state, and then hands over its result.
func Go[T any](work func() T, then func(T) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		result := work()
		return Done(func() tea.Cmd { return then(result) })
	}
}

// Try is Go for work that can fail.
func Try[T any](work func() (T, error), then func(T, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		result, err := work()
		return Done(func() tea.Cmd { return then(result, err) })
	}
}

// Heavy is the number of rows or partitions from which going through them would delay a frame.
const Heavy = 2000

// Latest runs work whose newest result is the only one of use. Nothing piles up in it: one piece runs, and at most one
// waits. Light work is done at once, so that small clusters never show an empty frame.
type Latest struct {
	busy       bool
	waiting    func() tea.Cmd
	generation int
}

// Run does work of a size. The work returns what to do with its result.
func (l *Latest) Run(size int, work func() (then func())) tea.Cmd {
	if size < Heavy {
		l.Drop()
		work()()
		return nil
	}
	if l.busy {
		l.waiting = func() tea.Cmd { return l.Run(size, work) }
		return nil
	}
	l.busy = true
	generation := l.generation
	return Go(work, func(then func()) tea.Cmd {
		next := l.waiting
		l.busy, l.waiting = false, nil
		if generation == l.generation {
			then()
		}
		if next == nil {
			return nil
		}
		return next()
	})
}

// Drop forgets the work under way.
func (l *Latest) Drop() {
	l.generation++
	l.waiting = nil
}
