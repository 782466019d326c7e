package job_test

import (
	"strings"
	"testing"

	"ballast/actions/job"
)

func TestOnlyAPlainRackReachesTheCommand(t *testing.T) {
	run := func(command, rack string) (string, error) {
		var output strings.Builder
		err := job.Shell(command)(t.Context(), job.Node{ID: 1, Host: "kafka-1", Rack: rack}, func(line string) { output.WriteString(line) })
		return output.String(), err
	}
	const naming, silent = `echo "[$BROKER_RACK]"`, `rack=BROKER; echo "[$(printenv "${rack}_RACK")]"`
	for _, rack := range []string{"", "a", "eu-west-1a", "/dc1/rack_2", "zone=zürich,row=3"} {
		for _, command := range []string{naming, silent} {
			if output, err := run(command, rack); err != nil || output != "["+rack+"]" {
				t.Errorf("with the rack %q, %s prints %q: %v", rack, command, output, err)
			}
		}
	}
	for _, rack := range []string{"a b", "a;b", "$a", "-a", "a\n", "'a'", "*"} {
		if output, err := run(naming, rack); err == nil || !strings.Contains(err.Error(), "it was not run") || output != "" {
			t.Errorf("with the rack %q, a command that names it prints %q: %v", rack, output, err)
		}
		if output, err := run(silent, rack); err != nil || output != "[]" {
			t.Errorf("with the rack %q, a command that does not name it prints %q: %v", rack, output, err)
		}
	}
}
