package cli

import (
	"strings"
	"testing"
	"time"

	"ballast/actions/job"
	"ballast/actions/job/progress"
)

func TestTheLogbookTellsOfNewWordsButNotOfNewFigures(t *testing.T) {
	var output strings.Builder
	now := time.Now()
	book := &logbook{out: newApp(Build{}, nil, nil, &output, func(string) string { return "" }).printer, began: now}
	for _, c := range []struct {
		summary string
		news    bool
	}{
		{"broker 4 does not answer: 12 partitions", true},
		{"broker 4 does not answer: 1,200 partitions", false},
		{"broker 4 is down: 1,200 partitions", true},
	} {
		output.Reset()
		book.show(&job.Status{State: job.Running, Stalls: []progress.Stall{{Cause: progress.Unsafe, Broker: 4, Summary: c.summary}}}, now)
		if strings.Contains(output.String(), c.summary) != c.news {
			t.Errorf("for %q it prints %q", c.summary, &output)
		}
	}
}

func TestTheLogbookCallsASilentHolderWhatTheListOfJobsDoes(t *testing.T) {
	var output strings.Builder
	now := time.Now()
	book := &logbook{out: &printer{stderr: &output, getenv: func(string) string { return "" }}, began: now}
	for _, want := range []string{"running", "not responding", "running"} {
		output.Reset()
		book.show(&job.Status{ID: "j", State: job.Running, NotResponding: want != "running"}, now)
		if !strings.Contains(output.String(), "job j "+want) {
			t.Errorf("for a job that is %s it prints %q", want, &output)
		}
	}
}
