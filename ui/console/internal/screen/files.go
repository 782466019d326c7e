package screen

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/clusterfile"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/task"
)

func (d *Desk) filesOff() string { return unless(d.Files, "files cannot be opened or saved over SSH") }

// TableActions is copying and saving, for a page that has a table.
func (d *Desk) TableActions() []Action {
	rows := d.Page().Rows
	if rows == nil || !d.Ready() {
		return nil
	}
	empty := unless(rows.Len() > 0, "there are no rows")
	return []Action{
		{Binding: keys.Copy, Off: empty, Do: func() tea.Cmd { return d.copyRows(rows) }},
		{Binding: keys.Save, Off: cmp.Or(d.filesOff(), empty), Do: func() tea.Cmd {
			export := rows.ExportShown()
			name := strings.ToLower(Tabs[d.tab]) + ".csv"
			return d.askToSave(units.Count(export.Rows, "row"), name, func(file io.Writer) error { return export.Write(file, ',') })
		}},
	}
}

func (d *Desk) copyRows(rows Rows) tea.Cmd {
	const most = 500 // terminals drop a clipboard request of much more
	export := rows.ExportChosen()
	if export.Rows > most {
		return d.Say(draw.Warning, fmt.Sprintf("A terminal's clipboard takes no more than %d rows. Save the table instead.", most))
	}
	var text strings.Builder
	if err := export.Write(&text, '\t'); err != nil {
		return d.Fail(err)
	}
	return d.copy(units.Count(export.Rows, "row"), text.String())
}

func (d *Desk) copy(what, text string) tea.Cmd {
	clipboard := d.Clipboard
	if clipboard == nil {
		return d.Say(draw.Warning, "Copy is off: this terminal has no clipboard.")
	}
	return task.Go(func() error { return clipboard(text) }, func(err error) tea.Cmd {
		if err != nil {
			return d.Fail(err)
		}
		return d.Say(draw.OK, "Sent "+what+" to the terminal's clipboard.")
	})
}

func parsePath(text string) (string, error) {
	if text == "" {
		return "", errors.New("name a file")
	}
	if rest, atHome := strings.CutPrefix(text, "~/"); atHome {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(text)
}

func (d *Desk) askToSave(what, name string, write func(io.Writer) error) tea.Cmd {
	var path string
	dialog := &form.Form{Title: "Save " + what, Verb: "save", Fields: []*form.Field{
		field("File", name, "", "A file that exists is never overwritten.", &path, parsePath),
	}}
	dialog.Submit = func() tea.Cmd {
		target := path
		return task.Go(func() error { return create(target, write) }, func(err error) tea.Cmd {
			if err != nil {
				return d.Fail(err)
			}
			return d.Say(draw.OK, "Saved "+what+" in "+target)
		})
	}
	return d.Ask(dialog)
}

// create writes a new file, and leaves none behind if that fails.
func create(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and was left as it is: save under another name", path)
	} else if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	if err := errors.Join(write(buffer), buffer.Flush(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// SaveSnapshot asks where to save the cluster as it is shown.
func (d *Desk) SaveSnapshot(name string) tea.Cmd {
	snapshot := d.Snapshot
	return d.Perform(Action{Binding: keys.Save, Off: d.filesOff(), Do: func() tea.Cmd {
		return d.askToSave("a snapshot", cmp.Or(name, "snapshot.json"), func(file io.Writer) error { return clusterfile.WriteSnapshot(file, snapshot) })
	}})
}

// Apply asks for a file of Kafka's reassignment JSON, and previews it like any other plan.
func (d *Desk) Apply(name string) tea.Cmd {
	if why := d.filesOff(); why != "" {
		return d.Say(draw.Warning, "Apply is off: "+sentence(why))
	}
	var path string
	request := actions.Request{Kind: actions.Apply, Pace: d.Pace}
	fields := []*form.Field{field("File", name, "", "Kafka's reassignment JSON.", &path, parsePath)}
	dialog := &form.Form{Title: "Apply a reassignment", Verb: "check and preview", Fields: append(fields, d.copyFields(&request)...)}
	dialog.Submit = func() tea.Cmd {
		source := path
		return task.Try(func() ([]cluster.Assignment, error) { return readReassignment(source) }, func(assignments []cluster.Assignment, err error) tea.Cmd {
			if err != nil {
				return d.Fail(err)
			}
			request.Assignments = assignments
			return d.preview(request, dialog)
		})
	}
	return d.Ask(dialog)
}

func readReassignment(path string) ([]cluster.Assignment, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	assignments, err := clusterfile.ReadReassignment(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return assignments, nil
}
