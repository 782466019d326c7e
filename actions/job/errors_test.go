package job

import (
	"strings"
	"syscall"
	"testing"

	"ballast/actions/job/internal/journal/file"
)

func TestACancelThatComesTooLateFails(t *testing.T) {
	if err := (&Status{ID: "j", State: Done}).outcome(true); err == nil || !strings.Contains(err.Error(), "ballast jobs rollback j") {
		t.Error(err)
	}
}

func TestAFullStateDirectoryIsNotToBeAbandonedInMidJob(t *testing.T) {
	advice := adviseInMidJob(&file.WriteError{Cause: syscall.ENOSPC}, "j").Error()
	if !strings.Contains(advice, "ballast jobs resume j") || !strings.Contains(advice, "copy the whole state directory") {
		t.Error(advice)
	}
}
