// Package applyfile reads the two kinds of file that apply takes, for the command line and the console.
package applyfile

import (
	"bytes"
	"io"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/clusterfile"
)

// File is a saved plan or, if that is nil, Kafka's reassignment JSON.
type File struct {
	Saved       *actions.SavedPlan
	Assignments []cluster.Assignment
}

// Read tells the two apart by their content.
func Read(r io.Reader) (file File, err error) {
	text, err := clusterfile.ReadText(r)
	switch {
	case err != nil:
	case actions.IsSavedPlan(text):
		file.Saved, err = actions.ParseSavedPlan(text)
	default:
		file.Assignments, err = clusterfile.ReadReassignment(bytes.NewReader(text))
	}
	return file, err
}
