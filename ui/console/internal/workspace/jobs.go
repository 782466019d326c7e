package workspace

import (
	"errors"
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions/job"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/jobs"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/task"
)

// jobWatcher keeps the jobs in a workspace's view of the cluster up to date, and announces their ends.
type jobWatcher struct {
	workspace *Workspace
	watched   map[string]bool // the jobs whose end is to be announced

	reading  bool // a read is under way
	again    bool // another was asked for meanwhile
	readOnce bool
}

// read lists the jobs in the background, one read at a time.
func (j *jobWatcher) read() tea.Cmd {
	w := j.workspace
	if j.again = j.reading; j.reading || !w.Cluster.Live {
		return nil
	}
	j.reading = true
	return task.Try(func() ([]*job.Status, error) { return w.options.Session.Jobs(w.ctx) }, func(all []*job.Status, err error) tea.Cmd {
		var cmds []tea.Cmd
		if j.reading, w.Cluster.Jobs.Err = false, err; err == nil {
			w.Cluster.Jobs.All = all
			cmds = append(cmds, w.Do(j.announceEnds()), w.Do(j.offerToResume()))
		}
		if w.Pages.Open().Layout().ShowsJobs {
			cmds = append(cmds, w.load())
		}
		if j.again {
			cmds = append(cmds, j.read())
		}
		return tea.Batch(cmds...)
	})
}

// follow watches a job that this console has started or resumed, and keeps the error that it stops with.
func (j *jobWatcher) follow(started Job) tea.Cmd {
	w, id := j.workspace, started.ID()
	j.watched[id] = true
	delete(w.Cluster.Jobs.Failures, id)
	stopped := func() error {
		select {
		case <-w.ctx.Done():
			return nil
		case <-started.Done():
			return started.Err()
		}
	}
	return tea.Batch(j.read(), task.Go(stopped, func(err error) tea.Cmd {
		// The status says all there is to say of a job that was cancelled, or that left some partitions out.
		if err == nil || errors.Is(err, job.ErrCancelled) || errors.Is(err, job.ErrIncomplete) {
			return nil
		}
		w.Cluster.Jobs.Failures[id] = fmt.Errorf("%w (at %s)", err, w.Cluster.Now().Format(time.TimeOnly)) // another process may resume it later
		delete(j.watched, id)
		if w.Pages.Open().Layout().Job == id {
			w.Notice = nil // it may still say that the job is resumed
			return j.read()
		}
		return tea.Batch(j.read(), w.Do(screen.Say(draw.Danger, "A job has stopped: "+show.Sentence(err.Error()))))
	}))
}

func (j *jobWatcher) announceEnds() (notice screen.Intent) {
	w := j.workspace
	for _, status := range w.Cluster.Jobs.All {
		switch {
		case !status.State.Ended():
			j.watched[status.ID] = true
		case j.watched[status.ID]:
			delete(j.watched, status.ID)
			w.options.Session.Refresh()
			if w.Pages.Open().Layout().Job != status.ID {
				notice = screen.Say(jobs.Role(status), status.Title+": "+string(status.State)+".")
			}
		}
	}
	return notice
}

// offerToResume asks about a job that nobody drives, after the first read only.
func (j *jobWatcher) offerToResume() screen.Intent {
	w, first := j.workspace, !j.readOnce
	j.readOnce = true
	if status := w.Cluster.Jobs.Unfinished(); first && status != nil && status.Driver == "" && w.Cluster.Locked() == "" && w.Dialog == nil && !w.Typing {
		return jobs.AskToResume(w.Cluster, status)
	}
	return nil
}
