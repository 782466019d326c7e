package change

import (
	"cmp"
	"slices"

	"ballast/actions"
	"ballast/cluster"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/internal/applyfile"
)

// Action is the operation's key. Subject, which may be nil, gives what its form starts with.
func (op Operation) Action(c *screen.Cluster, subject func() string) screen.Action {
	off := screen.Unless(c.Snapshot.Can(op.needs), cmp.Or(c.Snapshot.Lacks[op.needs], "this cluster cannot do it"))
	return screen.Action{Binding: op.Binding, Plans: true, Off: off, Do: func() screen.Intent {
		if subject == nil {
			return op.Begin(c, "")
		}
		return op.Begin(c, subject())
	}}
}

// On is the operation's key for some brokers.
func (op Operation) On(c *screen.Cluster, brokers func() []cluster.BrokerID) screen.Action {
	return op.Action(c, func() string { return cluster.JoinIDs(brokers()) })
}

// Begin opens the operation's form.
func (op Operation) Begin(c *screen.Cluster, subject string) screen.Intent {
	request := actions.Request{Kind: op.kind, Pace: c.Pace}
	dialog := &form.Form{Title: op.title, Verb: "check and preview", Fields: op.fields(c, &request, subject)}
	if op.paced {
		dialog.Fields = append(dialog.Fields, copyFields(c, &request)...)
	}
	if why := c.Locked(); why != "" {
		dialog.Intro = show.Sign(draw.Warning, "Plan only: "+show.Sentence(why))
	}
	if subject != "" && op.asksValue {
		dialog.Focus(1)
	}
	dialog.Check = func() error { return request.Validate() } //nolint:gocritic // a method value would copy the request before it is filled in
	dialog.Submit = func() screen.Intent { return Preview(request, dialog) }
	return screen.Ask(dialog)
}

// Apply asks for a saved plan or a file of Kafka's reassignment JSON, and previews it like any other plan.
func Apply(c *screen.Cluster, name string) screen.Intent {
	if why := c.WhyNoFiles(); why != "" {
		return screen.Say(draw.Warning, "Apply is off: "+show.Sentence(why))
	}
	var path string
	request := actions.Request{Kind: actions.Apply, Pace: c.Pace}
	fields := []*form.Field{form.Parsed("File", name, "", "A saved plan, which keeps its own pace, or Kafka's reassignment JSON.", &path, form.ParsePath)}
	dialog := &form.Form{Title: "Apply a file", Verb: "check and preview", Fields: append(fields, copyFields(c, &request)...)}
	dialog.Submit = func() screen.Intent {
		return screen.ReadApplyFile{Path: path, Then: func(file applyfile.File) screen.Intent {
			if file.Saved != nil {
				return screen.Open(&preview{request: file.Saved.Plan.Request, saved: file.Saved, form: dialog})
			}
			request.Assignments = file.Assignments
			return Preview(request, dialog)
		}}
	}
	return screen.Ask(dialog)
}

// LastStep offers to unregister the brokers that have been drained.
func LastStep(c *screen.Cluster) draw.Line {
	drained := c.Drained()
	switch {
	case len(drained) == 0:
		return nil
	case !slices.ContainsFunc(drained, c.Snapshot.Alive):
		return c.Advise("%s empty and stopped. Press `U` to unregister, which is the last step.",
			"%s empty and stopped. The last step is to unregister.", show.BrokersAre(drained))
	case c.Demo && c.ReadOnly == "":
		return show.Prose("%s empty. Press `F` to stop a broker of the demo, and then press `U` to unregister it.", show.BrokersAre(drained))
	}
	return c.Advise("%s empty. Once a broker has stopped, press `U` to unregister it.",
		"%s empty. Once a broker has stopped, unregister it.", show.BrokersAre(drained))
}
