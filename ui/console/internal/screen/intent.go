package screen

import (
	"io"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/ui/console/internal/draw"
	"ballast/ui/internal/applyfile"
)

// Intent is something that a screen wants done. Package workspace carries it out. Nil asks for nothing.
type Intent interface{ intent() }

// Intents within the console.
type (
	// Several are carried out in order.
	Several []Intent
	// Background is work of package task, such as the loading of a large table. It may be nil.
	Background tea.Cmd
	// Push shows a screen on top of the open one.
	Push struct{ Screen Screen }
	// Pop closes the open screen.
	Pop struct{}
	// Replace puts a screen in the place of another, unless the operator has left that one meanwhile.
	Replace struct{ Old, New Screen }
	// ShowDialog opens a form, a menu or a confirmation.
	ShowDialog struct{ Dialog Dialog }
	// Notice is a message at the foot of the screen. The graver its role, the longer it stays.
	Notice struct {
		Role draw.Role
		Text string
	}
)

// Intents that reach the cluster. Start, Resume and Order are refused while Cluster.Locked gives a reason.
type (
	// Prepare checks and plans a request against a fresh read.
	Prepare struct {
		Request actions.Request
		Then    func(*actions.Plan, error) Intent
	}
	// Recheck checks a saved plan against a fresh read. With changes, the plan is the one for the cluster as it is now.
	Recheck struct {
		Saved *actions.SavedPlan
		Then  func(plan *actions.Plan, changes []string, err error) Intent
	}
	// ReadRecord reads the full record of a job.
	ReadRecord struct {
		Job  string
		Then func(*job.Record) Intent
	}
	// Start runs a confirmed plan, and shows the job's progress in place of the preview.
	Start struct {
		Plan    *actions.Plan
		Preview Screen
		Failed  func(error) Intent
		// Changed is called instead if the cluster has changed, and the preview is still open to show the new plan.
		Changed func(plan *actions.Plan, changes []string) Intent
	}
	// Resume takes up a job again, and shows its progress.
	Resume struct {
		Job         string
		WithoutLock bool
	}
	// Order pauses a job or changes its pace. Done is what to say once it is sent.
	Order struct {
		Job   string
		Order job.Order
		Done  string
	}
	// Undo previews the cancel or the rollback of a job.
	Undo struct {
		Job  string
		Kind actions.Kind
	}
	// Fault gives a command, such as "stop 3", to the demo's fault controls.
	Fault struct{ Command string }
)

// Intents that reach the user's machine. What names the content in the message that follows.
type (
	// Copy sends a text to the terminal's clipboard.
	Copy struct{ What, Text string }
	// WriteFile creates a file. Write runs in the background.
	WriteFile struct {
		What, Path string
		Write      func(io.Writer) error
	}
	// ReadApplyFile reads a saved plan, or a file of Kafka's reassignment JSON.
	ReadApplyFile struct {
		Path string
		Then func(applyfile.File) Intent
	}
)

func (Several) intent()       {}
func (Background) intent()    {}
func (Push) intent()          {}
func (Pop) intent()           {}
func (Replace) intent()       {}
func (ShowDialog) intent()    {}
func (Notice) intent()        {}
func (Prepare) intent()       {}
func (Start) intent()         {}
func (Resume) intent()        {}
func (Order) intent()         {}
func (Undo) intent()          {}
func (Fault) intent()         {}
func (Copy) intent()          {}
func (WriteFile) intent()     {}
func (ReadApplyFile) intent() {}
func (Recheck) intent()       {}
func (ReadRecord) intent()    {}

// Open shows a screen on top of the open one.
func Open(s Screen) Intent { return Push{s} }

// Ask opens a dialog.
func Ask(dialog Dialog) Intent { return ShowDialog{dialog} }

// Say shows a message.
func Say(role draw.Role, text string) Intent { return Notice{role, text} }

// Fail shows an error.
func Fail(err error) Intent { return Notice{draw.Danger, err.Error()} }
