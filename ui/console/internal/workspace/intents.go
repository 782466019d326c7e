package workspace

import (
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions/job"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/task"
	"ballast/ui/console/internal/xslices"
	"ballast/ui/internal/applyfile"
)

// Do carries out an intent. The command that it returns is the part that must wait for something.
func (w *Workspace) Do(intent screen.Intent) tea.Cmd {
	switch intent := intent.(type) {
	case nil:
	case screen.Several:
		return tea.Batch(xslices.Map(intent, w.Do)...)
	case screen.Background:
		return tea.Cmd(intent)
	case screen.Push:
		return w.navigate(func() { w.Pages.push(intent.Screen) })
	case screen.Pop:
		if len(w.Pages.stack) > 0 {
			return w.navigate(w.Pages.pop)
		}
	case screen.Replace:
		if w.Pages.Open().Shows(intent.Old) {
			return w.navigate(func() { w.Pages.replace(intent.New) })
		}
	case screen.ShowDialog:
		w.Dialog = intent.Dialog
	case screen.Notice:
		w.notify(intent)

	case screen.Prepare:
		return w.prepare(intent)
	case screen.Recheck:
		return w.recheck(intent)
	case screen.ReadRecord:
		return try(w, func() (*job.Record, error) { return w.options.Session.Record(w.ctx, intent.Job) }, intent.Then)
	case screen.Start:
		return w.start(intent)
	case screen.Resume:
		return w.resume(intent)
	case screen.Order:
		return w.order(intent)
	case screen.Undo:
		return w.undo(intent)
	case screen.Fault:
		return w.fault(intent)

	case screen.Copy:
		if w.options.Clipboard == nil {
			return w.Do(screen.Say(draw.Warning, "Copy is off: this terminal has no clipboard."))
		}
		return w.report("Sent "+intent.What+" to the terminal's clipboard.", func() error { return w.options.Clipboard(intent.Text) })
	case screen.WriteFile:
		return w.report("Saved "+intent.What+" in "+intent.Path, func() error { return create(intent.Path, intent.Write) })
	case screen.ReadApplyFile:
		return try(w, func() (applyfile.File, error) { return readApplyFile(intent.Path) }, intent.Then)
	default:
		panic(fmt.Sprintf("the workspace does not know the intent %T", intent))
	}
	return nil
}

func (w *Workspace) notify(notice screen.Notice) {
	stay := 5 * time.Second
	if notice.Role == draw.Warning || notice.Role == draw.Danger {
		stay = time.Minute
	}
	w.Notice, w.noticeUntil = show.Sign(notice.Role, notice.Text), w.Cluster.Now().Add(stay)
}

// try does work in the background, and then shows its error or goes on with its result.
func try[T any](w *Workspace, work func() (T, error), then func(T) screen.Intent) tea.Cmd {
	return task.Try(work, func(result T, err error) tea.Cmd {
		if err != nil {
			return w.Do(screen.Fail(err))
		}
		return w.Do(then(result))
	})
}

// report does work in the background, and says how it went.
func (w *Workspace) report(done string, work func() error) tea.Cmd {
	return try(w, func() (string, error) { return done, work() }, func(done string) screen.Intent { return screen.Say(draw.OK, done) })
}
